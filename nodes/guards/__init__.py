"""What pauses, repairs or ends a turn: approvals, refusals and repeated calls."""
