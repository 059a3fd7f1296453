"""Our own client for the chat-completions and Responses APIs."""
