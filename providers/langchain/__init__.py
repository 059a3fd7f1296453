"""Adapts LangChain's chat models to `Endpoint`, and reports our own models' calls to LangChain's handlers."""
