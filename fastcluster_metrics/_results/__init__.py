"""The result types and their display."""
