"""Reaches every vendor that has no direct client, through LiteLLM."""
