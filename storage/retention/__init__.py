"""Deletes the files and rows that are no longer needed."""
