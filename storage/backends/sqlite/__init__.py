"""The database of a single machine."""
