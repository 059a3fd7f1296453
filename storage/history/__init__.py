"""Keeps the index in which past conversations are searched. It can always be rebuilt from the transcripts."""
