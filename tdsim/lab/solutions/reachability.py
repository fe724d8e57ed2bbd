"""Where an agent can go, and whether its episodes can end. Verdicts, findings and flaws all ask here."""

from functools import cached_property

import numpy as np

from tdsim.exact import reach
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.solutions.policies import followed, given_policy
from tdsim.worlds.mdp import Flags, Floats, Mdp


class Reachability:
    """For an agent that takes only these `actions`, or any. It begins at a start, or else `anywhere`."""

    def __init__(self, mdp: Mdp, actions: Flags | None = None, anywhere: bool = False) -> None:
        self.mdp, self.actions = mdp, actions
        # The earliest step of an episode that can be made in each state.
        self.depth: Floats = np.where(mdp.choices > 0, 1, np.inf) if anywhere else reach.steps_from_start(mdp, actions)
        self.states: Flags = np.isfinite(self.depth)
        self.pairs: Flags = (mdp.available if actions is None else actions) & self.states[:, None]

    @classmethod
    def of(cls, experiment: Experiment) -> "Reachability":
        """For the experiment's agent. When it evaluates a policy, it takes only that policy's actions."""
        policy = given_policy(experiment)
        actions = None if policy is None else followed(experiment, policy) > 0
        return cls(experiment.mdp, actions, experiment.settings.get("exploring_starts", False))

    @cached_property
    def outcomes(self) -> Flags:
        """The outcomes that can happen."""
        return np.repeat(self.pairs.ravel(), np.diff(self.mdp.first))

    @cached_property
    def can_end(self) -> bool:
        """Whether any episode can end."""
        return bool((self.outcomes & self.mdp.ends).any())

    @cached_property
    def trapped(self) -> Flags:
        """The states that the agent can reach, and from which its episode can never end."""
        return self.states & ~reach.can_end(self.mdp, self.actions)

    @cached_property
    def loops(self) -> Flags:
        """The outcomes that can happen again and again in one episode."""
        return self.outcomes & reach.on_a_loop(self.mdp, self.actions)

    @cached_property
    def paying_loops(self) -> Flags:
        """Those of `loops` that give a positive reward."""
        paying: Flags = self.outcomes & ~self.mdp.ends & (self.mdp.reward > 0)
        return paying & self.loops if paying.any() else paying
