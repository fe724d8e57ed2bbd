"""What can be plotted of a run."""

from typing import NamedTuple

from tdsim.engine import loop


class Measure(NamedTuple):
    title: str
    about: str
    figure: int | None = None  # its row in the episodes' figures. If None, an `Evaluator` computes it from samples
    lower_is_better: bool = False
    is_running_total: bool = False  # then a run is scored by its last value


MEASURES = {
    "return": Measure("Return", "The sum of an episode's rewards, exploring included.", loop.RETURN),
    "discounted_return": Measure("Discounted return", "The same, with each reward discounted by γ.", loop.DISCOUNTED),
    "length": Measure("Length", "The steps in an episode.", loop.DURATION, lower_is_better=True),
    "distance": Measure(
        "RMS error",
        "The root mean square gap from the values that this method should reach, where the agent can go.",
        lower_is_better=True,
    ),
    "greedy_value": Measure(
        "Value of the greedy policy",
        "What following the arrows would earn, discounted and within the step limit. It is worked out exactly.",
    ),
    "optimal_arrows": Measure(
        "Share of optimal arrows", "Of the states that can be reached, those whose greedy actions are all optimal."
    ),
    "regret": Measure(
        "Regret", "The sum over all steps so far of V*(s) − Q*(s, a).", lower_is_better=True, is_running_total=True
    ),
    "optimal_actions": Measure(
        "Share of optimal actions", "Of all steps so far, those that took an optimal action.", is_running_total=True
    ),
}
SAMPLED = tuple(name for name, measure in MEASURES.items() if measure.figure is None)
