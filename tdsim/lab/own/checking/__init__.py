"""Holds a user's agent against a built-in method that learns from the very same transitions."""
