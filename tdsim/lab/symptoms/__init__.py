"""What can keep a run from learning, by where it shows: the world, the episodes or the table."""
