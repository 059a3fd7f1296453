"""Stores unfinished work: messages, replies, approvals and tool calls."""
