"""What all chat platforms share. `adapter` is public."""
