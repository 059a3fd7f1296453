"""Work that starts by the clock. A scheduler only submits messages to the bus."""
