"""The card beside a run, which explains it."""
