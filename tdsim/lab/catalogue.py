"""The methods on offer, and the engine's parts that make up each."""

from dataclasses import dataclass

from tdsim.engine.agent import Rule
from tdsim.engine.targets import QLearning, Sarsa


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    summary: str
    rule: Rule
    bootstrap: str  # how the equation writes what the rule looks ahead to


METHODS = {
    method.name: method
    for method in (
        Method(
            "q-learning",
            "Q-learning",
            "Off-policy: learns the best values, whatever it does while exploring.",
            QLearning(),
            "max Q(s′,·)",
        ),
        Method(
            "sarsa",
            "SARSA",
            "On-policy: learns the values of what it really does, exploring included.",
            Sarsa(),
            "Q(s′,a′)",
        ),
    )
}
