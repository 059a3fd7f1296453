"""The checks of `vikingbot doctor`."""
