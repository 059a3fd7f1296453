"""The agent as a model behind OpenAI's Chat Completions API."""
