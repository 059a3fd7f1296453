"""Searches earlier conversations."""

SEARCH_HISTORY = "search_history"
