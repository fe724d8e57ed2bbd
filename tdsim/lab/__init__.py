"""Experiments and runs: all that the window, the command line and Python share. No Qt, and no threads."""
