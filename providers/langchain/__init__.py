"""Our endpoints as LangChain chat models, and LangChain chat models as endpoints."""
