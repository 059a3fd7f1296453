"""Checkpoints, transcripts and the other durable facts."""
