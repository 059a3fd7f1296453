"""Lasting records: usage, pairings, channel states and scheduled jobs."""
