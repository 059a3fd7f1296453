"""The web page, and the routes that exist for it."""
