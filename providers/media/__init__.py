"""Models that make images and transcribe speech."""
