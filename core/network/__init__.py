"""Outgoing connections: which proxy an address needs, and how each client library goes through it."""
