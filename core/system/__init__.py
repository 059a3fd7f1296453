"""Files, sockets and child processes, as several parts need them. This is the only code in `core` that does I/O."""
