"""The theme, and widgets that know nothing of reinforcement learning."""
