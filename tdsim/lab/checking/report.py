"""What a check found."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.run.record import Step, Update
from tdsim.lab.wording import counted, entry_name, number
from tdsim.worlds.mdp import Floats

_MOST_ENTRIES, _WIDTH = 8, 100
_SLIP = 0.5  # in the worlds of a check, an outcome that is less likely than this is a slip


class Mistake(NamedTuple):
    kind: str
    title: str
    text: str  # what is wrong, and what to do about it


class EntryDifference(NamedTuple):
    state: int
    action: int
    before: float
    yours: float
    expected: float


@dataclass(frozen=True, eq=False)
class Difference:
    """The first step at which the agent and the built-in method differ. Tables are as `Run.q` gives them."""

    experiment: Experiment
    step: Step  # as the user's agent made it
    before: Floats
    yours: Floats
    expected: Floats
    entries: tuple[EntryDifference, ...] = ()  # those that differ; none if it is the choices that do
    updates: tuple[Update, ...] = ()  # that the built-in method made

    @property
    def move(self) -> str:
        world, step = self.experiment.world, self.step
        assert step.state is not None and step.action is not None and step.next_state is not None
        then = "" if step.next_action is None else f" The next action was {world.actions[step.next_action]}."
        if step.terminated or step.truncated:
            then = " The episode ended." if step.terminated else " The step limit cut the episode off."
        slip = " and slipped" if step.chance < _SLIP else ""
        return (
            f"In {world.name_of(step.state)} the agent took the action {world.actions[step.action]}{slip}. It got a "
            f"reward of {number(step.reward)} and reached {world.name_of(step.next_state)}.{then}"
        )

    def name_of(self, entry: EntryDifference) -> str:
        return f"{entry_name(self.experiment.world, entry.state, entry.action)}, q[{entry.state}, {entry.action}]"

    def workings(self, entry: EntryDifference) -> tuple[str, str]:
        """How the user's agent and the built-in method computed this entry. For the agent, only the result is known."""
        made = [update for update in self.updates if (update.state, update.action) == entry[:2]]
        yours = "not changed" if entry.yours == entry.before else "changed"
        if len(made) != 1:
            return yours, f"updated {counted(len(made), 'time')}" if made else "not changed"
        (update,) = made
        target = _figure(update.reward)
        if update.bootstrap_state is not None:
            target += f" + {_figure(update.weight)} × {_figure(update.bootstrap)} = {_figure(update.target)}"
        if entry.yours != entry.before:
            implied = entry.before + (entry.yours - entry.before) / update.alpha
            yours = f"as if the target were {_figure(round(implied, 12))}"
        return yours, f"target {target}, α = {number(update.alpha)}"


@dataclass(frozen=True, eq=False)
class Report:
    """It is true if no difference was found."""

    agent: str
    method: str  # its title, with any n
    steps: int = 0  # that were compared
    mistake: Mistake | None = None
    difference: Difference | None = None  # None if there is none, or if the agent could not be run

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs()).replace("−", "-")

    @property
    def passed(self) -> bool:
        return self.mistake is None

    @property
    def headline(self) -> str:
        if self.mistake is None:
            return f"{self.agent} agrees with {self.method} in all {self.steps:,} steps, and explores correctly."
        if (found := self.difference) is None:
            return f"{self.agent} could not be checked."
        if not found.entries:
            return f"{self.agent} updates as {self.method} does, but chooses its actions differently."
        return f"{self.agent} differs from {self.method} at step {found.step.number:,} of “{found.experiment.title}”."

    def _paragraphs(self) -> Iterator[str]:
        yield self.headline
        if (found := self.difference) and found.entries:
            yield textwrap.fill(found.move, _WIDTH)
            yield "\n".join(self._side_by_side(found))
        if mistake := self.mistake:
            yield textwrap.fill(f"{mistake.title}. {mistake.text}", _WIDTH) if found else mistake.text

    def _side_by_side(self, found: Difference) -> Iterator[str]:
        rows = [("", self.agent, self.method)]
        for entry in found.entries[:_MOST_ENTRIES]:
            rows += [(found.name_of(entry), *changes_of(entry)), ("", *found.workings(entry))]
        widths = [max(len(row[place]) for row in rows) + 3 for place in range(3)]
        for row in rows:
            yield ("  " + "".join(map(str.ljust, row, widths))).rstrip()
        if len(found.entries) > _MOST_ENTRIES:
            yield f"  and {len(found.entries) - _MOST_ENTRIES} more"


def changes_of(entry: EntryDifference) -> tuple[str, str]:
    """The user's, and the built-in method's."""
    before = _figure(entry.before)
    return f"{before} → {_figure(entry.yours)}", f"{before} → {_figure(entry.expected)}"


def _figure(value: float) -> str:
    return number(value, 6)
