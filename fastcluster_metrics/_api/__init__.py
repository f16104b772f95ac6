"""The public functions and result types: thin, with no arithmetic."""
