"""The gateway: the long-running server and its background work."""
