"""How α, ε and the temperature change as a run goes on."""

import math
from typing import NamedTuple

from tdsim.engine.agent import EPISODES, STEPS, Agent
from tdsim.engine.compiling.parts import part
from tdsim.worlds.mdp import Floats

POWER, EXPONENTIAL, LINEAR = range(3)
PER_VISIT, PER_EPISODE, PER_STEP = range(3)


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
    memo: Floats  # (ticks, value) last worked out, since a power costs as much as the rest of a step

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
            # Twice as fast as `pow`, and as good to 14 digits.
            value = self.first / ticks if self.rate == 1 else self.first * math.exp(-self.rate * math.log(ticks))
        elif self.shape == EXPONENTIAL:
            value = self.first * math.pow(self.rate, ticks - 1)
        else:
            value = self.first - (self.first - self.floor) * min((ticks - 1) / self.rate, 1.0)
            value = self.floor if ticks > self.rate else value
        return max(value, self.floor)
