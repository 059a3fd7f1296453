"""One file per command of `vikingbot`."""
