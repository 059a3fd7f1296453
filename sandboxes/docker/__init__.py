"""The sandbox that runs commands in a Docker container."""
