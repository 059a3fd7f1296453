"""Connects the agent to Discord."""
