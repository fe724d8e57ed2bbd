"""Checks one file or class: runs it, and reports what it is and what is wrong with it."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdsim.errors import TdsimError, suggestion
from tdsim.lab.checking.choices import TIES, ChoiceCounts
from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.identifying import CHECKABLE, MONTE_CARLO, identify, with_choices
from tdsim.lab.checking.identity import Identity, Wanted
from tdsim.lab.checking.mistakes import Mistake
from tdsim.lab.checking.recording import check_world, record_run
from tdsim.lab.checking.report import Difference, Report
from tdsim.lab.checking.scripts import START_UP, watch_until_settled
from tdsim.lab.checking.stated import stated_epsilons
from tdsim.lab.checking.training_runs import evidence_of
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.scripts.recording import ScriptRecording
from tdsim.lab.scripts.sources import is_script, read_script
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.user_agent.agent import AgentError, UserAgent
from tdsim.lab.user_agent.child import SECONDS, Supervisor, time_limit
from tdsim.lab.user_agent.loading import GivenAgent, load_agent, source_of
from tdsim.worlds import checks

Show = Callable[[str], object]

_SHARED = ("n", "visits")  # the settings that an agent may have in common with a built-in method
_OF_UPDATES = {"walk": 400, "cut-short": 200}  # each world, and how many steps are made in it
_CHOICES = 300  # steps in each of the bandits
_FRESH_STARTS, _FRESH_STEPS = 5, 30


def check(
    agent: GivenAgent,
    method: str | None = None,
    *,
    seconds: float = SECONDS,
    strict: bool = False,
    python: str = "",
    table: str = "",
    show: Show | None = None,
    **settings: Any,
) -> Report:
    """Find out which method a class, a script or a notebook is, and name its mistakes.

    It must be `method`, which by default is the one that a class's `method` names, or else any. `settings` are a
    class's own, or the method's `n` or `visits`. A file is run in a child process, which is stopped if a step takes
    more than `seconds`, and `show` is given what it prints. `python` and `table` are for scripts.
    """
    seconds = checks.number(("seconds",), seconds, 0.1, 1e6)
    try:
        if isinstance(agent, str | os.PathLike) and is_script(agent):
            wanted = wanted_of(method, settings)
            _refuse_unknown(settings, {})
            with ScriptRecording(read_script(agent), python, table, show or sys.stderr.write, seeded=True) as recording:
                report = check_script(recording, wanted, seconds)
        else:
            with Supervisor(time_limit(seconds), show).in_charge():
                report = check_loaded(load_agent(agent, apart=True), method, settings)
    except AgentError as error:
        report = failed(
            Path(agent).name if isinstance(agent, str | os.PathLike) else source_of(agent, True).name, error
        )
    return replace(report, strict=strict)


def failed(agent: str, error: object) -> Report:
    return Report(agent, Identity("It could not be checked", findings=(_error(error),)))


def _error(error: object) -> Mistake:
    return Mistake("error", "It failed to run", str(error))


def wanted_of(method: str | None, settings: dict[str, Any]) -> Wanted:
    """It refuses a method that cannot be checked, and an `n` or `visits` that the method cannot use."""
    shared = {name: settings[name] for name in _SHARED if name in settings}
    if not method:
        if shared:
            raise TdsimError(f"{next(iter(shared))} needs a method too. Choose from: {', '.join(CHECKABLE)}.")
        return Wanted()
    if method in METHODS and method not in CHECKABLE:
        raise TdsimError(f"An agent cannot be checked against {method}. Choose from: {', '.join(CHECKABLE)}.")
    check_world("walk", method=checks.choice(("method",), method, CHECKABLE), **shared)
    return Wanted(method, **shared)


def _refuse_unknown(settings: dict[str, Any], defaults: Any) -> None:
    for name in settings:
        if name not in defaults and name not in _SHARED:
            raise TdsimError(f"A check has no setting {name!r}. {suggestion(name, {*defaults, *_SHARED})}")


def check_script(recording: ScriptRecording, wanted: Wanted, seconds: float) -> Report:
    (found, run), stuck = watch_until_settled(recording, wanted, seconds)
    if stuck:
        waited = seconds if recording.length else START_UP * seconds
        recording.interrupt(f"It was stopped after {waited:g} s without a step. Is this an endless loop?")
    name = recording.source.name
    if run is None or recording.world is None:
        return failed(name, recording.why_no_table())
    if recording.error:
        found = replace(found, findings=(*found.findings, _error(recording.error)))
    experiment, evidence, differences = Experiment(recording.world, recording.name), evidence_of(recording, run), {}
    for mistake, example in found.examples.items():
        lines = recording.code_of(run.begin + example.step + 1, run.tables[example.table])[-1:]
        code = "".join(f"Line {line.line}: {line.text.strip()}" for line in lines)
        differences[mistake] = Difference.of(experiment, evidence, example, code)
    return Report(name, found, recording.length, differences)


def check_loaded(agent: UserAgent, method: str | None, settings: dict[str, Any]) -> Report:
    _refuse_unknown(settings, agent.defaults)
    method, own = method or agent.meant, {name: value for name, value in settings.items() if name in agent.defaults}
    agent = agent.with_settings(own)
    shared = {name: value for name, value in settings.items() if name not in own}
    if method in CHECKABLE:
        takes = METHODS[method].takes
        shared |= {"n": agent.settings["n"]} if takes("n") and "n" in agent.defaults else {}
        shared |= {"visits": own["visits"]} if takes("visits") and "visits" in own else {}
    wanted = wanted_of(method, shared)
    try:
        return _checked(agent, wanted)
    except AgentError as error:
        return failed(agent.title, error)


def _checked(agent: UserAgent, wanted: Wanted) -> Report:
    """The first world says what the agent is. The later ones can only add findings of other kinds."""
    report, first = Report(agent.title), None
    for name, length in _OF_UPDATES.items():
        experiment = check_world(name, agent=agent)
        if first:  # an episode must be longer than n steps, or the method would look like Monte Carlo
            experiment = experiment.replace(max_steps=max(experiment.settings["max_steps"], (report.found.n or 1) + 2))
        given = experiment.settings["alpha"], experiment.world.discount, experiment.settings["epsilon"]
        evidence = record_run(experiment, length)
        found = identify(evidence, Wanted(wanted.method, wanted.n, wanted.visits, *given))
        known = {each.kind for each in report.found.findings} | ({"unchecked"} if first else set())
        more = [each for each in found.findings if each.kind not in known]
        shown = {
            each: Difference.of(experiment, evidence, found.examples[each]) for each in more if each in found.examples
        }
        found = replace(report.found if first else found, updates=report.found.updates + found.updates)
        found = replace(found, findings=(*report.found.findings, *more))
        report, first = Report(agent.title, found, report.steps + length, {**report.differences, **shown}), evidence
        if found.fit is None or found.method in MONTE_CARLO or not found.fit.is_exact:
            break
    if report.method in ("td-evaluation", "mc-evaluation") or (first and first.columns == 1):
        return report
    bandit = check_world("bandit", agent=agent)
    choices = ChoiceCounts(record_run(bandit, _CHOICES))
    return replace(report, found=with_choices(report.found, choices, list(_of_choices(bandit, choices))))


def _of_choices(bandit: Experiment, choices: ChoiceCounts) -> Iterator[Mistake]:
    """An agent may have an ε of its own. So what looks wrong is confirmed by giving it another ε."""
    assert bandit.agent is not None
    given, own = bandit.settings["epsilon"], stated_epsilons(bandit.agent.source.text)

    def rerun(length: int, **settings: Any) -> Evidence:
        return record_run(bandit.replace(**settings), length)

    findings = {each.kind: each for each in choices.findings(own)}
    if choices.overall.value > 0.5 and choices.overall.is_above(
        ChoiceCounts(rerun(_CHOICES, epsilon=1 - given)).overall
    ):
        findings.setdefault("not-greedy", choices.too_random(given))
    if never := findings.pop("no-exploring", None):  # an ε that falls fast may have left no time to explore
        fresh = (ChoiceCounts(rerun(_FRESH_STEPS, epsilon=1, seed=seed)) for seed in range(_FRESH_STARTS))
        if not any(each.overall.value for each in fresh):
            yield never._replace(is_warning=False)
    if ChoiceCounts(record_run(check_world("equal-bandit", agent=bandit.agent), _CHOICES)).breaks_ties_one_way:
        findings["ties"] = TIES
    elif "not-greedy" in findings:  # with a reversed test, it is greedy only if ε is 1
        tied = record_run(check_world("equal-bandit", agent=bandit.agent, epsilon=1), _CHOICES)
        findings |= {"ties": TIES} if ChoiceCounts(tied).breaks_ties_one_way else {}
    yield from findings.values()
