"""Every vendor that the direct client does not speak to."""
