"""The open experiment, and the link to its run."""
