"""What a check found."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.identity import Example, Identity
from tdsim.lab.checking.mistakes import Mistake
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.run.record import Step, Update
from tdsim.lab.wording import counted, entry_name, number
from tdsim.worlds.mdp import Floats

_WIDTH = 100
TEXTBOOK = "The textbook rule"


class EntryDifference(NamedTuple):
    state: int
    action: int
    before: float
    yours: float
    expected: float


@dataclass(frozen=True, eq=False)
class Difference:
    """A step at which the agent and the textbook rule differ. The tables have a row for each state."""

    experiment: Experiment
    step: Step  # as the user's agent made it
    initial: Floats
    before: Floats
    yours: Floats
    expected: Floats
    entries: tuple[EntryDifference, ...]
    updates: tuple[Update, ...]  # that the textbook rule makes
    code: str = ""  # the line of a script that made the update

    @staticmethod
    def of(experiment: Experiment, evidence: Evidence, example: Example, code: str = "") -> "Difference":
        ev, at, right = evidence, example.step, example.right
        following = int(ev.next_action[at]) if ev.next_action[at] >= 0 and example.has_next_action else None
        move = int(ev.state[at]), int(ev.action[at]), float(ev.reward[at]), int(ev.next_state[at]), following
        step = Step(at + 1, (), *move, bool(ev.terminated[at]), bool(ev.last[at] and not ev.terminated[at]))
        initial, before, yours = (ev.tables[example.table].table_before(each) for each in (0, at, at + 1))
        entry = EntryDifference(
            example.state, example.column, example.old, example.new, right.new if right else example.old
        )
        expected = (yours if right else before).copy()
        expected[entry[:2]] = entry.expected
        return Difference(experiment, step, initial, before, yours, expected, (entry,), (right,) if right else (), code)

    @property
    def move(self) -> str:
        world, step = self.experiment.world, self.step
        assert step.state is not None and step.action is not None and step.next_state is not None
        then = "" if step.next_action is None else f" The next action was {world.actions[step.next_action]}."
        if step.terminated or step.truncated:
            then = " The episode ended." if step.terminated else " The step limit cut the episode off."
        return (
            f"At step {step.number:,} of “{self.experiment.title}”, in {world.name_of(step.state)}, the agent took "
            f"the action {world.actions[step.action]}. It got a reward of {number(step.reward)} and reached "
            f"{world.name_of(step.next_state)}.{then}"
        )

    def name_of(self, entry: EntryDifference) -> str:
        if self.before.shape[1] == 1:
            return f"{self.experiment.world.name_of(entry.state)}, v[{entry.state}]"
        return f"{entry_name(self.experiment.world, entry.state, entry.action)}, q[{entry.state}, {entry.action}]"

    def workings(self, entry: EntryDifference) -> tuple[str, str]:
        """How the user's agent and the textbook rule computed this entry. For the agent, only the result is known."""
        yours = "not changed" if entry.yours == entry.before else "changed"
        if not self.updates:
            return yours, "not changed"
        (update,) = self.updates
        target = _figure(update.reward)
        if update.bootstrap_state is not None:
            target += f" + {_figure(update.weight)} × {_figure(update.bootstrap)} = {_figure(update.target)}"
        if entry.yours != entry.before and update.alpha:
            implied = entry.before + (entry.yours - entry.before) / update.alpha
            yours = f"as if the target were {_figure(round(implied, 12))}"
        return yours, f"target {target}, α = {number(update.alpha)}"


@dataclass(frozen=True, eq=False)
class Report:
    """It is true if the agent passed."""

    agent: str
    found: Identity = field(default_factory=Identity)
    steps: int = 0  # that were watched
    differences: Mapping[Mistake, Difference] = field(default_factory=dict)
    strict: bool = False  # whether a warning fails it too

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs()).replace("−", "-")

    @property
    def mistakes(self) -> tuple[Mistake, ...]:
        return self.found.mistakes

    @property
    def warnings(self) -> tuple[Mistake, ...]:
        return self.found.warnings

    @property
    def method(self) -> str | None:
        return self.found.method

    @property
    def alpha(self) -> float | None:
        return self.found.alpha

    @property
    def discount(self) -> float | None:
        return self.found.discount

    @property
    def mistake(self) -> Mistake | None:
        """The first reason why it failed."""
        return next(iter(self.mistakes + (self.warnings if self.strict else ())), None)

    @property
    def difference(self) -> Difference | None:
        """The first update that differs, if any does."""
        return next(
            (self.differences[each] for each in self.mistakes + self.warnings if each in self.differences), None
        )

    @property
    def passed(self) -> bool:
        return self.mistake is None

    @property
    def has_run(self) -> bool:
        return bool(self.steps) or not self.mistakes

    @property
    def headline(self) -> str:
        if not self.has_run:
            return f"{self.agent} could not be checked."
        counts = [
            counted(len(each), noun) for each, noun in ((self.mistakes, "mistake"), (self.warnings, "warning")) if each
        ]
        return (
            f"{self.agent} {'passes' if self.passed else 'fails'}{', with ' if counts else ''}{' and '.join(counts)}."
        )

    @property
    def summary(self) -> str:
        """What it was found to be, and on how much evidence."""
        evidence = f"{counted(self.found.updates, 'update')} in " if self.found.updates else ""
        return f"{self.found.summary}. This is from {evidence}{counted(self.steps, 'step')}." if self.has_run else ""

    def facts(self) -> dict[str, Any]:
        """As plain data."""
        kinds = [list(dict.fromkeys(each.kind for each in some)) for some in (self.mistakes, self.warnings)]
        return {
            "passed": self.passed,
            "mistake": self.mistake and self.mistake.kind,
            "mistakes": kinds[0],
            "warnings": kinds[1],
            **{
                name: getattr(self.found, name)
                for name in ("method", "alpha", "discount", "epsilon", "n", "trace_decay")
            },
            "steps": self.steps,
            "episodes": self.found.episodes,
            "report": str(self),
        }

    def _paragraphs(self) -> Iterator[str]:
        yield f"{self.headline}\n{_filled(self.summary)}".strip()
        for each in self.mistakes + self.warnings:
            if each.kind == "error":
                yield each.text
                continue
            lines = [_filled(f"{'Warning' if each.is_warning else 'Mistake'} ({each.kind}): {each}")]
            if found := self.differences.get(each):
                lines += [_filled(found.move, "  "), *filter(None, [found.code and f"  {found.code}"])]
                lines += self._side_by_side(found)
            yield "\n".join(lines)

    def _side_by_side(self, found: Difference) -> Iterator[str]:
        rows = [("", self.agent, TEXTBOOK)]
        for entry in found.entries:
            rows += [(found.name_of(entry), *changes_of(entry)), ("", *found.workings(entry))]
        widths = [max(len(row[place]) for row in rows) + 3 for place in range(3)]
        for row in rows:
            yield ("  " + "".join(map(str.ljust, row, widths))).rstrip()


def changes_of(entry: EntryDifference) -> tuple[str, str]:
    """The user's, and the textbook rule's."""
    before = _figure(entry.before)
    return f"{before} → {_figure(entry.yours)}", f"{before} → {_figure(entry.expected)}"


def _filled(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False)


def _figure(value: float) -> str:
    return number(value, 6)
