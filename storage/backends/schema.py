"""The tables, which `postgres/schema.py` translates. Add a step for every change; never edit a released one."""

STEPS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE sessions (
            key TEXT PRIMARY KEY,
            file TEXT NOT NULL,
            created_at TEXT NOT NULL,
            last_active TEXT NOT NULL,
            requests INTEGER NOT NULL,
            origin TEXT,
            newest TEXT NOT NULL,
            model TEXT
        )""",
        """CREATE TABLE model_calls (
            position INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            session TEXT NOT NULL,
            turn TEXT NOT NULL,
            sender TEXT NOT NULL,
            model TEXT NOT NULL,
            purpose TEXT NOT NULL,
            prompt_tokens INTEGER NOT NULL,
            cached_tokens INTEGER NOT NULL,
            completion_tokens INTEGER NOT NULL,
            tokens INTEGER NOT NULL,
            cost REAL
        )""",
        "CREATE INDEX model_calls_by_turn ON model_calls (turn)",
        """CREATE TABLE daily_usage (
            day TEXT NOT NULL,
            sender TEXT NOT NULL,
            model TEXT NOT NULL,
            purpose TEXT NOT NULL,
            calls INTEGER NOT NULL,
            prompt_tokens INTEGER NOT NULL,
            cached_tokens INTEGER NOT NULL,
            completion_tokens INTEGER NOT NULL,
            tokens INTEGER NOT NULL,
            cost REAL NOT NULL,
            unpriced_calls INTEGER NOT NULL,
            PRIMARY KEY (day, sender, model, purpose)
        ) WITHOUT ROWID""",
        """CREATE TABLE seen (
            account TEXT NOT NULL,
            message_id TEXT NOT NULL,
            at REAL NOT NULL,
            PRIMARY KEY (account, message_id)
        ) WITHOUT ROWID""",
        """CREATE TABLE inbox (
            position INTEGER PRIMARY KEY,
            id TEXT NOT NULL,
            session TEXT NOT NULL,
            chat TEXT NOT NULL,
            message TEXT NOT NULL,
            steers INTEGER NOT NULL,
            stopped INTEGER NOT NULL DEFAULT 0,
            owner TEXT NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX inbox_by_session ON inbox (session, position)",
        """CREATE TABLE outbox (
            position INTEGER PRIMARY KEY,
            session TEXT NOT NULL,
            message TEXT NOT NULL,
            queued_at REAL NOT NULL,
            attempts INTEGER NOT NULL DEFAULT 0,
            parts_sent INTEGER NOT NULL DEFAULT 0,
            failure TEXT
        )""",
        "CREATE INDEX outbox_pending ON outbox (session, position) WHERE failure IS NULL",
        """CREATE TABLE pairings (
            account TEXT NOT NULL,
            sender TEXT NOT NULL,
            origin TEXT NOT NULL,
            at REAL NOT NULL,
            code TEXT,
            PRIMARY KEY (account, sender)
        )""",
        """CREATE TABLE channel_states (
            account TEXT PRIMARY KEY,
            owner TEXT NOT NULL,
            state TEXT NOT NULL,
            detail TEXT NOT NULL,
            since REAL NOT NULL
        )""",
        """CREATE TABLE synced (
            remote_id TEXT PRIMARY KEY,
            session TEXT NOT NULL,
            current INTEGER NOT NULL DEFAULT 1,
            committing INTEGER NOT NULL DEFAULT 0,
            owner TEXT,
            state TEXT NOT NULL
        )""",
        "CREATE INDEX synced_by_session ON synced (session)",
        """CREATE TABLE unsent (
            position INTEGER PRIMARY KEY,
            remote_id TEXT NOT NULL,
            peer TEXT NOT NULL,
            line TEXT NOT NULL
        )""",
        "CREATE INDEX unsent_by_remote ON unsent (remote_id, position)",
        """CREATE TABLE approvals (
            thread TEXT PRIMARY KEY,
            session TEXT NOT NULL,
            expires_at REAL NOT NULL,
            approval TEXT NOT NULL
        )""",
        "CREATE INDEX approvals_by_session ON approvals (session)",
        """CREATE TABLE claims (
            session TEXT NOT NULL,
            call_id TEXT NOT NULL,
            result TEXT,
            PRIMARY KEY (session, call_id)
        )""",
    ),
)
