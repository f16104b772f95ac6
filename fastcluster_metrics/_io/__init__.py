"""Reading labels and points from files."""
