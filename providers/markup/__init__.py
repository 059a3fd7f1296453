"""Reads the markup that open models write into their replies."""
