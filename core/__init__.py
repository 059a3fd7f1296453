"""The types and protocols that every other folder uses. Only `system/` does I/O."""
