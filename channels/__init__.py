"""Connects people to the agent, through chat platforms, HTTP and the terminal."""
