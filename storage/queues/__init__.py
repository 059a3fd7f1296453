"""Work that is not finished yet: messages, replies, approvals and tool calls."""
