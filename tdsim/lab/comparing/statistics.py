"""Means with their intervals, and which differences are more than noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tdsim.worlds.mdp import Floats

RISK = 0.05
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A mean, and half the width of its 95% interval. With one run that is NaN, and with none both are."""

    mean: float
    margin: float


def mean_and_margin(runs: Floats, risk: float = RISK) -> tuple[Floats, Floats]:
    """Student's t interval, down the first axis."""
    count, blank = len(runs), np.full(runs.shape[1:], np.nan)
    if count < 2:
        return runs[0] if count else blank, blank
    with np.errstate(all="ignore"):
        return runs.mean(axis=0), stdtrit(count - 1, 1 - risk / 2) * runs.std(axis=0, ddof=1) / np.sqrt(count)


def estimate(scores: Floats, risk: float = RISK) -> Estimate:
    """Of the runs that have a score."""
    mean, margin = map(float, mean_and_margin(scores[~np.isnan(scores)], risk))
    return Estimate(mean, 0.0 if margin <= _ROUNDING * abs(mean) else margin)


def differences(scores: Sequence[Floats], leader: int) -> list[Estimate]:
    """Each arm less the leader, seed by seed.

    The leader was picked by these same runs, so the risk is shared out among all pairs (Bonferroni).
    """
    pairs = max(len(scores) * (len(scores) - 1) // 2, 1)
    gaps = (own - scores[leader] for own in scores)
    return [estimate(np.where(np.abs(gap) <= _ROUNDING * np.abs(scores[leader]), 0, gap), RISK / pairs) for gap in gaps]
