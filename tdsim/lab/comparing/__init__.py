"""Many runs of an experiment, held against each other."""
