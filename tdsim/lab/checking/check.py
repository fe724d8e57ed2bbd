"""Runs the agent in each test world in turn, and stops at the first that shows a difference."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from tdsim.errors import TdsimError, suggestion
from tdsim.lab.checking import choices
from tdsim.lab.checking.mistakes import likeliest_mistake
from tdsim.lab.checking.recording import Recording, check_world, record_run
from tdsim.lab.checking.report import Difference, EntryDifference, Mistake, Report
from tdsim.lab.checking.updates import Mismatch, differing, mismatches_in
from tdsim.lab.settings.methods import METHODS, Method
from tdsim.lab.user_agent.agent import AgentError, UserAgent
from tdsim.lab.user_agent.child import SECONDS, Supervisor, time_limit
from tdsim.lab.user_agent.loading import GivenAgent, load_agent, source_of
from tdsim.worlds import checks

# The others draw at random as they learn, so that no two correct agents agree.
CHECKABLE = ("q-learning", "sarsa", "expected-sarsa", "incremental-mc", "optimistic-mc")

_SHARED = ("n", "visits")  # the settings that an agent may have in common with a built-in method
_OF_UPDATES = {"walk": 200, "cut-short": 100}  # each world, and how many steps are made in it
_OF_CHOICES = {"bandit": (300, choices.of_exploring), "equal-bandit": (100, choices.of_ties)}


def check(agent: GivenAgent, method: str | None = None, *, seconds: float = SECONDS, **settings: Any) -> Report:
    """Compare an agent with a built-in method. By default that is the one that its `method` names.

    `settings` are the agent's own, or the method's `n` or `visits`. A file is run in a child process, which is stopped
    if one call takes more than `seconds`.
    """
    with Supervisor(time_limit(checks.number(("seconds",), seconds, 0.1, 1e6))).in_charge():
        try:
            loaded = load_agent(agent, apart=True)
        except AgentError as error:
            return _failed(source_of(agent, True).name, method or "", error)
        return check_loaded(loaded, method, settings)


def check_loaded(agent: UserAgent, method: str | None, settings: dict[str, Any]) -> Report:
    agent, reference = _with_settings(agent, method or agent.meant, settings)
    title = METHODS[reference["method"]].title
    title = f"{reference['n']}-step {title}" if reference.get("n", 1) > 1 else title
    try:
        return _compared(agent, reference, Report(agent.title, title))
    except AgentError as error:
        return _failed(agent.title, title, error)


def _failed(agent: str, method: str, error: AgentError) -> Report:
    return Report(agent, method, mistake=Mistake("error", "The agent failed to run", str(error)))


def _with_settings(agent: UserAgent, method: str, settings: dict[str, Any]) -> tuple[UserAgent, dict[str, Any]]:
    """The agent with its settings, and those of the built-in method."""
    if not method:
        raise TdsimError(f"Say which method to check {agent.title} against: {', '.join(CHECKABLE)}.")
    if method in METHODS and method not in CHECKABLE:
        raise TdsimError(f"An agent cannot be checked against {method}. Choose from: {', '.join(CHECKABLE)}.")
    takes = METHODS[checks.choice(("method",), method, CHECKABLE)].takes
    for name in settings:
        if name not in agent.defaults and name not in _SHARED:
            raise TdsimError(f"A check has no setting {name!r}. {suggestion(name, {*agent.defaults, *_SHARED})}")
    own = {name: value for name, value in settings.items() if name in agent.defaults}
    agent = agent.with_settings(own)
    reference = {"method": method, **{name: value for name, value in settings.items() if name not in own}}
    reference |= {"n": agent.settings["n"]} if takes("n") and "n" in agent.defaults else {}
    reference |= {"visits": own["visits"]} if takes("visits") and "visits" in own else {}
    check_world("walk", **reference)  # which refuses what the method cannot use
    return agent, reference


def _compared(agent: UserAgent, reference: dict[str, Any], report: Report) -> Report:
    method = METHODS[reference["method"]]
    for name, length in _OF_UPDATES.items():
        if name == "cut-short" and method.takes("visits"):
            continue
        recording = record_run(name, agent, length, fill_terminals=True)
        if first := _first_mismatch(recording, reference):
            mismatch, mistake = first
            steps = report.steps + mismatch.step.number
            return replace(report, steps=steps, mistake=mistake, difference=_difference(recording, mismatch, method))
        report = replace(report, steps=report.steps + length)
    for name, (length, test_choices) in _OF_CHOICES.items():
        recording = record_run(name, agent, length)
        if found := test_choices(recording):
            table = recording.experiment.mdp.as_shown(recording.tables[-1])
            last = Difference(recording.experiment, recording.steps[-1], table, table, table)
            return replace(report, mistake=found, difference=last)
    return report


def _first_mismatch(recording: Recording, reference: dict[str, Any]) -> tuple[Mismatch, Mistake] | None:
    """None if the agent agrees with any allowed variant of the method."""
    method, found = METHODS[reference["method"]], []
    stays_empty = recording.lacking[-1].sum() > recording.experiment.mdp.available.sum() / 2
    for settings, late in _allowed_variants(reference):
        found.append([each for each in mismatches_in(recording, settings, late) if each.is_certain or stays_empty])
        if not found[-1]:
            return None
    # Take the variant with the fewest differences. For Monte Carlo, take the one that a known mistake explains best.
    found.sort(key=lambda variant: sum(int(differing(each.yours, each.expected).sum()) for each in variant))
    discount = recording.experiment.world.discount
    variants = found if method.takes("visits") else found[:1]
    named = [(variant[0], *likeliest_mistake(variant, method, discount)) for variant in variants]
    return max(named, key=lambda each: each[2])[:2]


def _allowed_variants(reference: dict[str, Any]) -> Iterator[tuple[dict[str, Any], bool]]:
    """The ways in which a correct agent may differ: when it updates, and whether Monte Carlo counts every visit."""
    if METHODS[reference["method"]].takes("visits"):
        return product(({"visits": visits} | reference for visits in ("first", "every")), [False])
    return product([reference], [False, True])


def _difference(recording: Recording, mismatch: Mismatch, method: Method) -> Difference:
    step = mismatch.step if method.rule.chooses_first() else replace(mismatch.step, next_action=None)
    tables = mismatch.before, mismatch.yours, mismatch.expected
    due = [(update.state, update.action) for update, _ in mismatch.due]
    wrong = [(state, action) for state, action in np.argwhere(differing(mismatch.yours, mismatch.expected)).tolist()]
    wrong.sort(key=lambda entry: due.index(entry) if entry in due else len(due))
    entries = tuple(EntryDifference(*entry, *(float(table[entry]) for table in tables)) for entry in wrong)
    before, yours, expected = map(recording.experiment.mdp.as_shown, tables)
    updates = tuple(each.update for each in mismatch.due)
    return Difference(recording.experiment, step, before, yours, expected, entries, updates)
