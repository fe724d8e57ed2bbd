"""The reasons that a run may fail to learn."""
