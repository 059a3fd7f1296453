"""Tools of MCP servers. Only `session.py` and what it imports need the SDK, and they are loaded in a thread."""
