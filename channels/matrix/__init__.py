"""Connects the agent to Matrix."""
