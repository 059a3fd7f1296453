"""The protocols through which the parts meet, one to a file."""
