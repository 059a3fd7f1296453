"""Takes requests in, runs one turn at a time in each session, and sends the replies."""
