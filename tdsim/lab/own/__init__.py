"""A user's own agent: running it, keeping it at a safe distance, and checking it."""
