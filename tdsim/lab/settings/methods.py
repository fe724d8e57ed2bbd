"""The methods on offer. Each entry names its parts and its settings; all else follows from that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tdsim.engine import assembly
from tdsim.engine.agent import Learner, Rule
from tdsim.engine.assembly import Resources
from tdsim.engine.methods.one_step import ExpectedSarsa, QLearning, Sarsa


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    summary: str
    # What it learns: a given policy's values, its own exploring policy's, or the best.
    aim: Literal["evaluation", "on-policy", "optimal"]
    own: str = ""  # the settings that it takes, besides those that all take
    rule: Rule = field(default_factory=QLearning)
    learner: Callable[[Resources], Learner] = assembly.bootstrapping
    sweep: str = ""  # for dynamic programming, in place of rule and learner: a function of `exact.sweeps`
    ahead: str = "max"  # how its equation looks ahead: "max", "next", "mean" or "double"
    defaults: Mapping[str, Any] = field(default_factory=dict)
    unproved: str = ""  # why the proof for one-step methods says nothing of it

    def takes(self, setting: str) -> bool:
        return setting in self.own.split()


METHODS = {
    method.name: method
    for method in (
        Method(
            "q-learning",
            "Q-learning",
            "Off-policy: learns the best values, whatever it does while exploring.",
            "optimal",
            "table alpha trace_decay replay",
        ),
        Method(
            "sarsa",
            "SARSA",
            "On-policy: learns the values of what it really does, exploring included.",
            "on-policy",
            "table alpha n trace_decay replay",
            Sarsa(),
            ahead="next",
        ),
        Method(
            "expected-sarsa",
            "Expected SARSA",
            "SARSA with less noise: averages over the next action instead of drawing it.",
            "on-policy",
            "alpha n replay",
            ExpectedSarsa(),
            ahead="mean",
        ),
        Method(
            "double-q",
            "Double Q-learning",
            "One table picks the best action and another values it, so luck is not taken for merit.",
            "optimal",
            "alpha replay",
            learner=assembly.double,
            ahead="double",
        ),
        Method(
            "dyna-q",
            "Dyna-Q",
            "Q-learning that builds a model from counts, and plans with it after each step.",
            "optimal",
            "alpha planning",
            learner=assembly.dyna,
            unproved="The proof is for methods that do not plan.",
        ),
        Method(
            "prioritized-sweeping",
            "Prioritized sweeping",
            "Dyna-Q that plans first where a value would change most.",
            "optimal",
            "alpha planning threshold",
            learner=assembly.prioritized,
            unproved="The proof is for methods that do not plan.",
        ),
        Method(
            "mc-policy-iteration",
            "MC policy iteration",
            "Holds a policy for a round of episodes, averages their returns, then turns greedy.",
            "on-policy",
            "table trajectories visits",
            ExpectedSarsa(),
            assembly.rounds,
            ahead="mean",
            defaults={"epsilon": 0.0, "exploring_starts": True},
            unproved="A round's few returns can rank two actions wrongly, however long it runs.",
        ),
        Method(
            "optimistic-mc",
            "Optimistic MC",
            "Averages all returns so far, and turns greedy after every episode.",
            "on-policy",
            "table visits",
            ExpectedSarsa(),
            assembly.monte_carlo,
            ahead="mean",
            unproved="It never forgets its first returns. Where those are very bad, as on the cliff, they hide "
            "good actions for a very long time.",
        ),
        Method(
            "incremental-mc",
            "Incremental MC",
            "After every episode, moves each value toward its return by α.",
            "on-policy",
            "table alpha visits",
            ExpectedSarsa(),
            assembly.monte_carlo,
            ahead="mean",
            unproved="Whole returns are very noisy. Where episodes are long and a slip costs much, as on the "
            "cliff, one bad return can undo the policy.",
        ),
        Method(
            "mc-evaluation",
            "MC evaluation",
            "The values of a given policy, from complete returns.",
            "evaluation",
            "policy table alpha visits",
            ExpectedSarsa(),
            assembly.monte_carlo,
            ahead="mean",
            defaults={"table": "v", "alpha": "average", "epsilon": 0.0},
            unproved="The proof is for one-step methods. Averages of complete returns do approach the true "
            "values, but a cut-off return is not complete.",
        ),
        Method(
            "td-evaluation",
            "TD evaluation",
            "The values of a given policy, by bootstrapping.",
            "evaluation",
            "policy table alpha n trace_decay",
            Sarsa(),
            ahead="next",
            defaults={"table": "v", "epsilon": 0.0},
        ),
        Method(
            "value-iteration",
            "Value iteration",
            "With the true model: each step is one sweep over all of Q.",
            "optimal",
            sweep="value_iteration",
        ),
        Method(
            "policy-iteration",
            "Policy iteration",
            "With the true model: each step evaluates the greedy policy exactly.",
            "optimal",
            sweep="policy_iteration",
            ahead="mean",
        ),
    )
}
