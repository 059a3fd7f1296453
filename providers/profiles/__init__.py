"""What differs between vendors and their models, as data."""
