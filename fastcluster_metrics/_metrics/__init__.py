"""Every label metric, as a short function of one table."""
