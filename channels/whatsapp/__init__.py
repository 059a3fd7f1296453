"""Connects the agent to WhatsApp."""
