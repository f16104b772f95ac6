"""Internal indices, which judge a labelling by its points alone."""
