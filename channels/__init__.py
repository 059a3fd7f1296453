"""The places where people reach the agent."""
