"""Connects the agent to Slack."""
