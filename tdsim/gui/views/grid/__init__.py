"""The picture of a gridworld."""
