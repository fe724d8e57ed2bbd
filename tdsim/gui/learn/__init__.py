"""The Learn mode: running an agent and watching it."""
