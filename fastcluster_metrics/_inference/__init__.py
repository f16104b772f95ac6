"""Error bars and comparisons, by the jackknife."""
