"""Sandboxes that a separate service provides."""
