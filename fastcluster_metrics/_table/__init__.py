"""The sparse table of counts that every way of counting ends in."""
