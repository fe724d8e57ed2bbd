"""The values that a layer shows on a world. Every view draws from the same overlay."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tdsim.engine.agent import TIE_TOLERANCE
from tdsim.exact.greedy import across, best_values, evenly, greedy_actions
from tdsim.gui.views.scale import Scale, error_scale, scale_for
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.worlds.mdp import Flags, Floats, Mdp

if TYPE_CHECKING:
    from tdsim.lab.solutions.optimal import Answer

LAYERS = {
    "Q": "The value of each action.",
    "V": "The value of each state.",
    "Visits": "How often each action has been taken.",
    "Error": "What has been learned, less the exact answer. Ringed arrows are not optimal.",
    "Exact": "The values that this method should reach.",
    "Q*": "The optimal values, which are not those that this method reaches.",
    "Policy": "The policy that is being evaluated. Draw on it to give your own.",
}


@dataclass(frozen=True, eq=False)
class Overlay:
    name: str
    v: Floats  # (states,)
    known_v: Flags  # the others are left blank
    q: Floats | None = None  # (states, actions), if each action has a number of its own
    known_q: Flags | None = None
    ranked: Floats | None = None  # the arrows are its greedy actions
    tolerance: float = 0.0
    palette: str = "value"  # or "" for arrows alone
    wrong: Flags | None = None  # the states whose arrows are marked
    blank: str = ""  # what a blank entry means
    given_scale: Scale | None = None  # a scale that it shares with other overlays

    @cached_property
    def scale(self) -> Scale:
        if self.given_scale:
            return self.given_scale
        best = self.v[self.known_v]
        shown = best if self.q is None else self.q[self.known_q]
        if self.palette == "count":
            return Scale(1, max(float(shown.max(initial=0)), 10), palette="count")
        return error_scale(shown) if self.palette == "error" else scale_for(best, shown)

    def value(self, state: int, action: int | None) -> float | None:
        """The value of an action, or of the state if `action` is None. It is None if the entry is blank."""
        if action is None:
            return float(self.v[state]) if self.known_v[state] else None
        if self.q is None or self.known_q is None or not self.known_q[state, action]:
            return None
        return float(self.q[state, action])

    def greedy(self, state: int) -> list[int]:
        """The greedy actions of a state. A blank state has none."""
        if self.ranked is None or not self.known_v[state]:
            return []
        return np.flatnonzero(greedy_actions(self.ranked[state], self.tolerance)).tolist()


def exact_overlay(answer: "Answer", mdp: Mdp, name: str = "Q*", by_action: bool = True) -> Overlay:
    known_v, known_q = (mdp.choices > 0) & ~np.isnan(answer.v), mdp.available & ~np.isnan(answer.q)
    blank = "no value" if answer.problems else ""
    q = answer.q if by_action else None
    return Overlay(
        name, answer.v, known_v, q, known_q, np.where(known_q, answer.ranked, np.nan), TIE_TOLERANCE, blank=blank
    )


def values_overlay(q: Floats, known: Flags, blank: str = "not tried", tolerance: float = 0.0) -> Overlay:
    return Overlay("Q", best_values(q), _any(known), q, known, q, tolerance, blank=blank)


def overlay_for(layer: str, snapshot: Snapshot, analysis: Analysis) -> Overlay | None:
    """None until the exact answer that the layer needs has been worked out."""
    mdp, q, tolerance = snapshot.mdp, snapshot.q, snapshot.tolerance
    if layer == "Visits":
        counts, taken = snapshot.visits.astype(float), snapshot.visits > 0
        return Overlay(layer, across(np.add, counts), _any(taken), counts, taken, q, tolerance, "count", blank="never")
    if layer == "Policy" and snapshot.policy is not None:
        probabilities = np.where(mdp.available, evenly(snapshot.policy), np.nan)
        return Overlay(
            "Chance",
            best_values(probabilities),
            mdp.choices > 0,
            probabilities,
            snapshot.policy,
            probabilities,
            palette="",
        )
    if layer in ("Q", "V", "Policy"):
        known, blank = _learned(snapshot), "" if not snapshot.experiment.abilities.acts else "not tried"
        return Overlay(layer, snapshot.v, _any(known), q if layer == "Q" else None, known, q, tolerance, blank=blank)
    if (answers := analysis.solutions_for(snapshot)) is None:
        return None
    reference, best = answers
    if layer == "Q*":
        return exact_overlay(best, mdp)
    if layer == "Exact":
        return exact_overlay(reference, mdp, "V" if snapshot.learns_v else "Q", not snapshot.learns_v)
    assert analysis.evaluator is not None
    errors, counted = q - reference.q, analysis.evaluator.counted & ~np.isnan(reference.q)
    return Overlay(
        layer,
        snapshot.v - reference.v,
        _any(counted) & ~np.isnan(reference.v),
        None if snapshot.learns_v else errors,
        counted,
        q,
        tolerance,
        "error",
        analysis.evaluator.wrong_arrows(q) if snapshot.policy is None else None,
        "not counted",
    )


def _learned(snapshot: Snapshot) -> Flags:
    """The pairs that have been tried, or that got a value in another way."""
    settings, available = snapshot.experiment.settings, snapshot.mdp.available
    if not snapshot.experiment.abilities.acts:
        return available
    known: Flags = snapshot.visits > 0
    if snapshot.learns_v:
        known = available & (_any(known) | (snapshot.table != settings["initial_value"]))[:, None]
    elif snapshot.interventions or settings["initial_spread"] or snapshot.experiment.agent:
        known = available & (known | (snapshot.table != settings["initial_value"]))
    return known


def _any(pairs: Flags) -> Flags:
    return across(np.logical_or, pairs).astype(bool)
