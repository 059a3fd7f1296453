"""Our own client for the chat-completions, Responses and Messages APIs."""
