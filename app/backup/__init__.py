"""Makes and restores archives of a whole installation."""
