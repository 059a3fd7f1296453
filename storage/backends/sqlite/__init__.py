"""Implements the database of a single machine."""
