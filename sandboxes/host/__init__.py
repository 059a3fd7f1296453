"""Sandboxes that run commands on this machine."""
