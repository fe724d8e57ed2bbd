"""How actions are chosen: the greedy actions, the ways of exploring, and the schedules of α, ε and τ."""
