"""A user's own agent in the window."""
