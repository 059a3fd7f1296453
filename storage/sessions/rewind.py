"""Takes a conversation back to before one of its messages, so that the message can be sent again."""

from ...core.errors import BadInput, SessionBusy
from ...core.session_key import SessionKey
from ..backends.database import Connection
from ..history.progress import forget
from ..store import Store
from .transcript_lines import digest_of

_UNFINISHED = "SELECT 1 FROM inbox WHERE session = ? UNION ALL SELECT 1 FROM approvals WHERE thread = ?"


async def rewind(store: Store, key: SessionKey, number: int) -> None:
    """Moves the log's entry and all later ones to the archive. The next turn starts from the transcript."""

    def cut(db: Connection) -> None:
        if db.execute(_UNFINISHED, (str(key), str(key))).fetchone():
            raise SessionBusy("The chat has a turn that is running or waiting. Stop it first.")
        newest = store.log.catch_up(db, key)
        rows = store.log.rows(db, key, 0, number + 1, 2)
        if not rows or rows[-1].number != number:
            raise BadInput("That message is no longer in the chat.")
        kept = rows[0].line if len(rows) > 1 else ""
        store.log.cut(db, key, number, newest, kept)
        store.database.prune_checkpoints(db, str(key), keep=0)
        forget(db, str(key))  # The search index is read again, since the order of the lines changes.
        store.transcripts.archive_after(key, lambda line: digest_of(line) == kept)
        store.sessions.record(db, key, [])

    await store.database.write(cut, about=key)
