"""Refuses to wait for the end of an episode that may never come."""

from tdsim.errors import TdsimError
from tdsim.lab.experiment import Experiment


def refuse_endless_episodes(experiment: Experiment) -> None:
    if experiment.settings["max_steps"]:
        return
    from tdsim.exact import reach  # SciPy is slow to import, and most runs have a step limit

    mdp = experiment.mdp
    reachable = reach.reachable(mdp)
    trapped = reachable & ~reach.can_end(mdp)
    if trapped.any():
        why = f"no path from {experiment.world.states[int(trapped.argmax())]} leads to an end"
    elif experiment.settings["epsilon"] == 0:
        # Undiscounted costs add up without bound, so even a greedy agent leaves a loop of them.
        loops = reach.on_a_loop(mdp) & reachable[reach.origins(mdp)]
        if not loops.any() or (
            mdp.discount == 1 and experiment.settings["alpha"] and mdp.reward[loops].max() < 0
        ):
            return
        why = "an agent that never explores can go round in circles"
    else:
        return
    raise TdsimError(
        f"With no step limit an episode might never stop: {why}. Set max_steps, or ask for a number of steps."
    )
