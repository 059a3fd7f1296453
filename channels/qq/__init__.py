"""Connects the agent to QQ."""
