"""What the agent keeps beyond one conversation."""
