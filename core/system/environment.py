"""The environment variables that a child process inherits."""

import os
from collections.abc import Collection

INHERITED_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ"),
    *("LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


def child_environment(pass_env: Collection[str]) -> dict[str, str]:
    """Only listed variables are passed on, because our own environment holds provider keys and bot tokens."""
    return {name: os.environ[name] for name in (*INHERITED_VARIABLES, *pass_env) if name in os.environ}
