"""Models and the clients that reach them. Every chat model is an `Endpoint`."""
