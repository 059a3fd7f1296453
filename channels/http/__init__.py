"""The HTTP API: `/bot/v1` and `/health`."""
