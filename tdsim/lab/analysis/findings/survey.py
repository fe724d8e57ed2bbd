"""What findings need to know of a world. Each part is worked out once, when first asked for."""

from functools import cached_property

import numpy as np

from tdsim.exact import reach
from tdsim.exact.evaluation import Equations
from tdsim.exact.greedy import evenly, softened, softmax
from tdsim.exact.horizon import Horizon
from tdsim.lab.analysis.convergence import why_random
from tdsim.lab.analysis.evaluator import Evaluator
from tdsim.lab.solutions.optimal import greedy_policy
from tdsim.lab.solutions.policies import lasting_exploration
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Flags, Floats
from tdsim.worlds.tiles import GOAL
from tdsim.worlds.world import reached_by


class Survey:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.mdp, self.world = evaluator, evaluator.mdp, evaluator.experiment.world
        self.limit: int = 0 if not evaluator.experiment.abilities.acts else evaluator.experiment.settings["max_steps"]

    @cached_property
    def depth(self) -> Floats:
        return reach.steps_from_start(self.mdp)

    @cached_property
    def possible(self) -> Flags:
        """The outcomes that can come about, from a start."""
        return np.isfinite(self.depth)[self.mdp.origins]

    @cached_property
    def can_end(self) -> bool:
        return bool((self.possible & self.mdp.ends).any())

    @cached_property
    def can_pay(self) -> bool:
        return bool((self.possible & (self.mdp.reward > 0)).any())

    @cached_property
    def goals(self) -> Flags:
        """The ends that the author means the agent to reach: G, and any other that is no worse than going on."""
        world, mdp = self.world, self.mdp
        if not isinstance(world, Grid):
            paid = np.isin(np.arange(world.size), mdp.next_state[mdp.ends & (mdp.reward > 0)])
            return paid if paid.any() else mdp.terminal
        used = world.tiles_in_use()
        pay = {t.symbol: world.step_reward if t.reward is None else t.reward for t in used if t.terminal}
        prizes = [
            symbol for symbol, reward in pay.items() if reward > max(world.step_reward, 0) or symbol == GOAL.symbol
        ]
        exits = [symbol for symbol, reward in pay.items() if world.step_reward <= min(reward, 0)]
        return np.isin(list(world.legend), prizes or exits)[world.kinds].ravel()

    @cached_property
    def scoring(self) -> Flags:
        """The outcomes that end the episode at a goal."""
        scoring: Flags = self.mdp.ends & (self.goals[self.mdp.next_state] | self.goals[self.mdp.origins])
        return scoring

    @cached_property
    def distance(self) -> float:
        """The fewest steps from a start to a goal."""
        return float(self.depth[self.mdp.origins[self.scoring]].min(initial=np.inf))

    @cached_property
    def why_random(self) -> str:
        return why_random(self.evaluator)

    @cached_property
    def spread(self) -> Floats:
        """(states, actions): the variance that the world alone gives a one-step target, at the exact values."""
        mdp, v = self.mdp, np.nan_to_num(self.evaluator.reference.v)
        target = mdp.reward + mdp.discount * np.where(mdp.ends, 0, v[mdp.next_state])
        return np.nan_to_num(mdp.expected(target**2 + mdp.noise**2) - mdp.expected(target) ** 2)

    @cached_property
    def best_ends(self) -> bool:
        """Whether a best policy ends its episodes."""
        return self.can_end and bool(reach.can_end(self.mdp, self.evaluator.optimal)[self.mdp.starts].any())

    @cached_property
    def aim(self) -> Flags:
        """The arrows that the method should come to: one for each state."""
        return greedy_policy(self.mdp, self.evaluator.reference)

    @cached_property
    def aim_earns(self) -> float:
        return self.earned(evenly(self.aim))

    @cached_property
    def aim_earns_exploring(self) -> float:
        epsilon, temperature = lasting_exploration(self.evaluator.experiment.settings)
        if temperature:
            return self.earned(softmax(np.where(self.mdp.available, self.evaluator.reference.q, np.nan), temperature))
        return self.earned(softened(evenly(self.aim), self.mdp.available, epsilon))

    @cached_property
    def route(self) -> Flags:
        """The states that those arrows can lead through."""
        return reach.reachable(self.mdp, self.aim)

    @cached_property
    def scale(self) -> float:
        """The size of a return, to hold a loss against. The best return itself may happen to be near 0."""
        values = np.nan_to_num(self.evaluator.reference.v[self.route])
        return float(max(abs(self.aim_earns), np.abs(values).mean() / 2, self.mdp.noise[self.possible].max()))

    def earned(self, policy: Floats) -> float:
        """The mean discounted return of an episode."""
        return float(self._horizon.earned_by(policy[None])[0])

    def chance_of_goal(self, actions: Flags) -> float:
        """That these actions get there, in ten times the fewest steps."""
        counting = self.mdp._replace(reward=self.scoring.astype(float), discount=1.0)
        return float(Horizon(Equations(counting), 10 * int(self.distance) + 20).earned_by(evenly(actions)[None])[0])

    def paying_loops(self, actions: Flags | None = None) -> Flags:
        """The outcomes that pay, and that these actions can come to again and again."""
        mdp = self.mdp
        paying: Flags = ~mdp.ends & (mdp.reward > 0)
        return (
            paying & reach.on_a_loop(mdp, actions) & reach.reachable(mdp, actions)[mdp.origins]
            if paying.any()
            else paying
        )

    def entered(self, outcomes: Flags) -> Flags:
        """The states that these outcomes lead into, before any goto."""
        return np.isin(np.arange(self.world.size), reached_by(self.world)[outcomes])

    def named(self, states: Flags) -> str:
        found = np.flatnonzero(states).tolist()
        return ", ".join(map(self.world.name_of, found[:3])) + f" and {len(found) - 3:,} more" * (len(found) > 3)

    @cached_property
    def _horizon(self) -> Horizon:
        return Horizon(Equations(self.mdp), self.limit)
