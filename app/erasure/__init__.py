"""Deletes sessions, and all that is stored about a person, beside any running gateway."""
