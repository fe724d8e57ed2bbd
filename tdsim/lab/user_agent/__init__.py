"""Loading a user's agent, and running its code safely."""
