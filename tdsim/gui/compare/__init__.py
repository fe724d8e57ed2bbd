"""The Compare mode: many runs, held against each other."""
