"""The words every other folder uses. No I/O."""
