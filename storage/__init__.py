"""Stores checkpoints, transcripts, queues and everything else that outlives a process."""
