"""The files that a new workspace starts with."""
