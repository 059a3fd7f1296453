"""Logs, metrics and traces of what the agent does."""
