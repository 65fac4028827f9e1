"""A recommender that says why."""
