"""From a request and the user's labellings to scores: of one run, many runs, groups or cuts."""
