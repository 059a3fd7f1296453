"""Tools of MCP servers. Only `session.py`, `login.py` and what they import need the SDK, which is loaded late."""
