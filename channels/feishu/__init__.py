"""Connects the agent to Feishu and Lark."""
