"""The views of a session's history that the nodes share."""
