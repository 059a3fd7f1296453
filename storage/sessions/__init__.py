"""Stores transcripts, their index, and the feedback and images that belong to them."""
