"""Hold'em as an environment presents it to a learner."""
