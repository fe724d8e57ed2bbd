"""Refuses to wait for the end of an episode that may never come."""

import numpy as np

from tdsim.errors import TdsimError
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.solutions.policies import followed, given_policy, lasting_exploration


def refuse_endless_episodes(experiment: Experiment) -> None:
    settings, method = experiment.settings, experiment.method
    if settings["max_steps"] or not method.abilities.acts:
        return
    from tdsim.exact import reach  # SciPy is slow to import, and most runs have a step limit

    mdp, policy = experiment.mdp, given_policy(experiment)
    actions = None if policy is None else followed(experiment, policy) > 0
    reachable = mdp.choices > 0 if settings["exploring_starts"] else reach.reachable(mdp, actions)
    trapped = reachable & ~reach.can_end(mdp, actions)
    if trapped.any():
        way = "path" if policy is None else "path of this policy"
        why = f"no {way} from {experiment.world.name_of(int(trapped.argmax()))} leads to an end"
    elif policy is None and not lasting_exploration(settings)[0]:
        # Undiscounted costs add up without bound, so an agent that learns as it goes leaves a loop of them.
        loops = reach.on_a_loop(mdp) & reachable[mdp.origins]
        learns_as_it_goes = settings.get("alpha") and "visits" not in settings
        if not loops.any() or (mdp.discount == 1 and learns_as_it_goes and np.max(mdp.reward[loops]) < 0):
            return
        why = "an agent that never explores at random can go round in circles"
    else:
        return
    raise TdsimError(
        f"With no step limit an episode might never stop: {why}. Set max_steps, or ask for a number of steps."
    )
