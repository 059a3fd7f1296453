"""Stores lasting records: usage, pairings, channel states and scheduled jobs."""
