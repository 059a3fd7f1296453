"""Runs a chat with the agent in a terminal."""
