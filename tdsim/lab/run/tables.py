"""Q and V, as they follow from the one table that a method learns."""

from tdsim.exact.greedy import best_values, mean_under
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.solutions.policies import followed
from tdsim.worlds.mdp import Flags, Floats, Mdp


def action_values(experiment: Experiment, mdp: Mdp, table: Floats) -> Floats:
    """From a table of V, they look one step ahead with the true model. The table may have more axes in front."""
    return mdp.look_ahead(table[..., 0]) if experiment.learns_v else table


def shown_q(experiment: Experiment, mdp: Mdp, table: Floats) -> Floats:
    return mdp.as_shown(action_values(experiment, mdp, table))


def shown_v(experiment: Experiment, mdp: Mdp, table: Floats, policy: Flags | None) -> Floats:
    """From a table of Q, it is the best Q or, when a policy is evaluated, the mean under that policy."""
    if experiment.learns_v:
        return mdp.as_shown(table[:, 0])
    q = mdp.as_shown(table)
    return best_values(q) if policy is None else mdp.as_shown(mean_under(followed(experiment, policy), q))
