"""What can be known of an MDP without sampling it."""
