"""What an agent or a script was found to be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tdsim.lab.checking.fitting import Fit
from tdsim.lab.checking.mistakes import Mistake
from tdsim.lab.run.record import Update


class Wanted(NamedTuple):
    """What it should be, and the settings that it was given, as far as those are known."""

    method: str | None = None
    n: int | None = None
    visits: str | None = None
    alpha: float | None = None
    discount: float | None = None
    epsilon: float | None = None
    likely_discount: float | None = None  # for the textbook's update, if the agent's own cannot be told


class Example(NamedTuple):
    """One entry that was changed wrongly."""

    step: int  # after which the change was made, counted from 0
    table: int
    state: int
    column: int
    old: float
    new: float
    right: Update | None = None  # what the textbook rule does. None if it leaves this entry alone
    has_next_action: bool = False  # whether that matters here


@dataclass(frozen=True, eq=False)
class Identity:
    """A parameter is None if the evidence cannot tell it, or if it varies."""

    summary: str = "No update has been seen yet"
    method: str | None = None
    alpha: float | None = None
    discount: float | None = None
    epsilon: float | None = None  # as estimated from its choices
    episodes: int | None = None  # how many of a script's were judged
    n: int | None = None
    trace_decay: float | None = None
    findings: tuple[Mistake, ...] = ()
    examples: Mapping[Mistake, Example] = field(default_factory=dict)
    updates: int = 0  # how many were checked
    settled: bool = False  # whether more steps would tell no more
    fit: Fit | None = None

    @property
    def mistakes(self) -> tuple[Mistake, ...]:
        return tuple(each for each in self.findings if not each.is_warning)

    @property
    def warnings(self) -> tuple[Mistake, ...]:
        return tuple(each for each in self.findings if each.is_warning)

    @property
    def sentence(self) -> str:
        if not self.mistakes:
            return f"{self.summary}."
        first = self.mistakes[0]
        where = f"Step {first.step:,} has the first update that is no known method's" if first.step else self.summary
        return f"{where}. {first.title}."
