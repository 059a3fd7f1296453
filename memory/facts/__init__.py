"""Lasting facts about each person, kept as Markdown outside every workspace."""
