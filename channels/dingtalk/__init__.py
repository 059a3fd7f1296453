"""Connects the agent to DingTalk."""
