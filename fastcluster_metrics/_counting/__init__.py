"""From codes to a table."""
