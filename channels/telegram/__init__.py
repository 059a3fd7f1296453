"""Connects the agent to Telegram."""
