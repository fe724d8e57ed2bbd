"""How a run compares with the exact answer, and why."""
