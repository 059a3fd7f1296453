"""Runs the gateway as a service of the current user."""
