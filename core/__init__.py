"""The words every other folder uses. Only `beneath` does I/O."""
