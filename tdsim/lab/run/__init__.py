"""One agent learning in one world, with its past and its interventions."""
