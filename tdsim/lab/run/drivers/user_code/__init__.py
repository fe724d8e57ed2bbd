"""Makes the steps of a run with a user's agent, which may be in a child process."""
