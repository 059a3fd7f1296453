"""Turns documents into text for `read_file`. Only `reader` runs in the agent; the rest runs in a child process."""
