"""How α, ε and the temperature change as a run goes on."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tdsim.engine.agent import EPISODES, STEPS, Agent
from tdsim.engine.compiling.parts import part
from tdsim.worlds.mdp import Floats

DECAYS, CLOCKS = ("power", "exponential", "linear"), ("visit", "episode", "step")
POWER, EXPONENTIAL, LINEAR = range(len(DECAYS))
PER_VISIT, PER_EPISODE, PER_STEP = range(len(CLOCKS))


@part
class Constant(NamedTuple):
    value: float

    def counts_visits(self) -> bool:
        return False

    def evaluate(self, agent: Agent, visit: int) -> float:
        return self.value


@part
class Decaying(NamedTuple):
    first: float
    shape: int
    rate: float
    per: int
    floor: float
    memo: Floats  # the last (ticks, value), since a power costs as much as the rest of a step

    def counts_visits(self) -> bool:
        return self.per == PER_VISIT

    def evaluate(self, agent: Agent, visit: int) -> float:
        clock = agent.cursor[EPISODES if self.per == PER_EPISODE else STEPS] + 1
        ticks = float(visit if self.per == PER_VISIT else clock)
        if self.memo[0] != ticks:
            self.memo[0], self.memo[1] = ticks, self.value_at(ticks)
        value: float = self.memo[1]
        return value

    def value_at(self, ticks: float) -> float:
        """Ticks count from 1."""
        if self.shape == POWER:
            # This is twice as fast as `pow`, and agrees with it to 14 digits.
            value = self.first / ticks if self.rate == 1 else self.first * math.exp(-self.rate * math.log(ticks))
        elif self.shape == EXPONENTIAL:
            value = self.first * math.pow(self.rate, ticks - 1)
        else:
            value = self.first - (self.first - self.floor) * min((ticks - 1) / self.rate, 1.0)
            value = self.floor if ticks > self.rate else value
        return max(value, self.floor)


def schedule_of(settings: Mapping[str, Any], name: str) -> Constant | Decaying:
    first, decay = settings.get(name, "average"), settings.get(f"{name}_decay", "none")
    if first == "average":
        return Decaying(1.0, POWER, 1.0, PER_VISIT, 0.0, np.zeros(2))
    if decay == "none":
        return Constant(first)
    rate, per, floor = (settings[f"{name}_{key}"] for key in ("rate", "per", "min"))
    return Decaying(first, DECAYS.index(decay), rate, CLOCKS.index(per), floor, np.zeros(2))
