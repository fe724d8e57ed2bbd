"""What makes the steps of a run: the step loop, dynamic programming or a user's code."""
