"""The witness of a run that nobody is watching. It compiles to nothing."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Target, Transition
from tdsim.engine.compiling.parts import part


@part
class NoObserver(NamedTuple):
    unused: None = None

    def on_choice(self, agent: Agent, state: int, action: int, why: int) -> None:
        pass

    def on_transition(self, agent: Agent, outcome: int, step: Transition) -> None:
        pass

    def on_update(
        self, agent: Agent, state: int, column: int, old: float, target: Target, alpha: float, new: float
    ) -> None:
        pass

    def on_change(self, agent: Agent, state: int) -> None:
        pass
