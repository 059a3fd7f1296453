"""Holds what all chat platforms share. The module `adapter` is public."""
