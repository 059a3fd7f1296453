"""Connects the agent to a mailbox."""
