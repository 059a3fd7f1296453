"""Implements the store that gateways on several machines share."""
