"""Reading and writing. This package deals with worlds and plain data, and not with settings."""
