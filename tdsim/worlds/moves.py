"""The moves that a grid offers, and how they slip."""

from collections.abc import Mapping
from typing import NamedTuple

from tdsim.worlds.tiles import Cell


class Move(NamedTuple):
    name: str
    arrow: str
    vector: Cell  # (rows down, columns right)


COMPASS = (
    Move("up", "↑", (-1, 0)),
    Move("up-right", "↗", (-1, 1)),
    Move("right", "→", (0, 1)),
    Move("down-right", "↘", (1, 1)),
    Move("down", "↓", (1, 0)),
    Move("down-left", "↙", (1, -1)),
    Move("left", "←", (0, -1)),
    Move("up-left", "↖", (-1, -1)),
    Move("stay", "•", (0, 0)),
)
MOVE_SETS = {"four": COMPASS[0:8:2], "two": (COMPASS[6], COMPASS[2]), "king": COMPASS[:8], "king-stay": COMPASS}
SLIP_MODES = ("sideways", "stay", "other")
SLIP_WAYS = ("forward", "left", "right", "back", "stay")


def weighted_moves(move: Move, weights: Mapping[str, float]) -> dict[Move, float]:
    """The probability of each actual move. `weights` are by direction, relative to the intended move."""
    down, right = move.vector
    vectors = ((down, right), (-right, down), (right, -down), (-down, -right), (0, 0))
    probabilities: dict[Move, float] = {}
    for way, vector in zip(SLIP_WAYS, vectors, strict=True):
        if weights.get(way, 0) > 0:
            made = next(other for other in COMPASS if other.vector == vector)
            probabilities[made] = probabilities.get(made, 0) + weights[way] / sum(weights.values())
    return probabilities


def slipped_moves(move: Move, slip: float, mode: str, moves: tuple[Move, ...]) -> dict[Move, float]:
    """The probability of each actual move, if the intended move slips with probability `slip`."""
    if mode == "other":
        probabilities = {other: 1 - slip if other == move else slip / (len(moves) - 1) for other in moves}
        return {other: probability for other, probability in probabilities.items() if probability > 0}
    wrong = {"stay": slip} if mode == "stay" else {"left": slip / 2, "right": slip / 2}
    return weighted_moves(move, {"forward": 1 - slip, **wrong})
