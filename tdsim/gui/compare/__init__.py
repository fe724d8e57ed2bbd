"""The Compare mode: many runs, compared with each other."""
