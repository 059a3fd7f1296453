"""The sandboxes in which an agent's files live and its commands run."""
