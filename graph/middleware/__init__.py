"""Runs LangChain's middleware and structured output around the agent's loop. Importing a module needs `langchain`."""
