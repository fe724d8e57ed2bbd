"""Many runs of an experiment, compared with each other."""
