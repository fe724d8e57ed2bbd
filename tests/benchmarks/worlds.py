"""The worlds that benchmarks share."""

from dataclasses import replace

import tdsim
from tdsim.lab.experiment.experiment import new_experiment
from tdsim.worlds.generate import empty_room, maze


def named(name):
    """A preset, `slippery-N` for an open N × N room, or `maze-N`."""
    kind, _, side = name.rpartition("-")
    if kind == "slippery":
        return new_experiment(replace(empty_room(int(side), int(side)), slip=0.2))
    return new_experiment(maze(int(side), int(side), seed=1)) if kind == "maze" else tdsim.load(name)
