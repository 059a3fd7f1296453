"""The gateway's HTTP server: `/bot/v1`, the OpenAI-compatible `/v1`, the web page and `/health`."""
