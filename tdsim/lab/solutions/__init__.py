"""What is known of an experiment without running it."""
