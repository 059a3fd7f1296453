"""Starts work by the clock. A scheduler only submits requests to the bus."""
