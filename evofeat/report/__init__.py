"""What notebook 05 does for a user's table."""
