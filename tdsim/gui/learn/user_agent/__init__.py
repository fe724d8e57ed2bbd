"""Loading and checking a user's agent."""
