"""Requests, replies and errors in the chat-completions format, which both clients build on."""
