"""Turns the configuration into the parts of a running agent."""
