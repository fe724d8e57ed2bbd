"""Compares a user's agent with a built-in method, update by update."""
