"""One inbox per session: steering, stopping, resuming and delivering."""
