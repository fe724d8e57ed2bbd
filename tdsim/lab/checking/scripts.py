"""Judges a script or a notebook from its recording."""

import re
import time
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tdsim.lab.checking import mistakes
from tdsim.lab.checking.choices import ChoiceCounts
from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.identifying import identify, with_choices
from tdsim.lab.checking.identity import Identity, Wanted
from tdsim.lab.checking.stated import computes_epsilon, stated_discount, stated_epsilons
from tdsim.lab.checking.training_runs import MOST_STEPS, TrainingRun, evidence_of, first_run_of, other_runs
from tdsim.lab.scripts.recording import ScriptRecording
from tdsim.lab.scripts.store import ROOM

START_UP = 3  # times the usual wait for the first step, since a first import of matplotlib can be slow
_FIRST_LOOK = 3000  # steps
_ENOUGH_STEPS = 24_000  # to wait for the end of an episode, or for ε to fall, once the method is known
_STEPS_FOR_RUNS, _MOST_RUNS = 400_000, 30  # in which the method that is required is looked for
_FORGOTTEN = 5  # episodes, after which a table that is made anew for each is a mistake
_OF_ANOTHER_METHOD = ("max", "one-action", "mean", "method")
_RESETS_ITSELF = re.compile(r"(?i)autoreset|vectorenv|make_vec")  # such an environment resets within a step
_ANY = Wanted()


class JudgedRun(NamedTuple):
    found: Identity
    run: TrainingRun | None  # None if no table was found


def identify_script(recording: ScriptRecording, wanted: Wanted = _ANY) -> Identity:
    """By its first training run."""
    run = first_run_of(recording)
    return _identify_run(recording, run, wanted) if run else Identity()


def _identify_run(recording: ScriptRecording, run: TrainingRun, wanted: Wanted) -> Identity:
    whole, text = evidence_of(recording, run), recording.source.text
    evidence, forgotten = whole.first_run(), len(whole.forgetting)
    found = identify(evidence, wanted._replace(likely_discount=stated_discount(text)))
    is_over = len(evidence) < len(whole) or len(whole) >= MOST_STEPS
    is_over |= 3 * sum(len(table.step) for table in (*whole.tables, *whole.others)) > ROOM  # its start would be dropped
    is_all = len(evidence) < len(whole) or (recording.ended and len(whole) < MOST_STEPS)
    episodes = int(evidence.episode.max(initial=0)) + 1
    when = f"in episodes 1 to {episodes:,}" if episodes > 1 else "in episode 1"
    found = replace(found, episodes=episodes)
    if recording.tables[run.tables[0]].whole and found.mistakes:
        found = replace(found, findings=(mistakes.INTEGER._replace(step=found.mistakes[0].step),), examples={})
    if len(evidence.overrun) and not _RESETS_ITSELF.search(text):
        return _with_overrun(found, evidence)
    is_long = len(evidence) >= _ENOUGH_STEPS
    settled = found.settled or (is_long and found.discount is not None and found.method is not None)
    if "action_mask" in text:
        found = _with_masks(found)
    elif evidence.columns > 1 and all(each.title != mistakes.STALE_STATE.title for each in found.mistakes):
        choices, stated = ChoiceCounts(evidence, found.discount or 1.0), stated_epsilons(text)
        judged = list(choices.findings(stated))
        found = with_choices(found, choices, judged, when)
        if computes_epsilon(text) and (forgotten or not is_all):  # it may have other values in later episodes
            found = replace(found, epsilon=None)
        is_told = choices.agrees_with(stated) and choices.tells_ties
        settled &= is_long or is_told or any(each.kind == "not-greedy" for each in judged)
    if forgotten >= _FORGOTTEN:
        return replace(found, findings=(mistakes.TABLE_IN_LOOP, *found.findings), settled=True)
    return replace(found, settled=(settled or is_over) and not (forgotten and len(whole) < MOST_STEPS))


def _with_overrun(found: Identity, evidence: Evidence) -> Identity:
    """The agent then acts in terminal states, so what was found about those follows from this mistake."""
    mistake = mistakes.NO_RESET._replace(
        text=f"The episode ended at step {evidence.overrun[0] + 1:,}, and the next step went on from there. "
        f"{mistakes.NO_RESET.text}"
    )
    others = (each for each in found.findings if each.kind not in ("terminal", "unchecked"))
    return replace(found, findings=(mistake, *others), settled=True)


def _with_masks(found: Identity) -> Identity:
    """The best of the actions that a mask allows looks like any one action, since the masks are not recorded."""
    if found.fit is None or found.fit.formula.next_value != "any":
        return found
    text = "It uses action_mask, so any of the next state's values was accepted in its target."
    findings = [each for each in found.findings if each.kind not in ("other-action", "one-action", "method")]
    findings.append(mistakes.warning("unchecked", "Its choice of the next value was not checked", text))
    summary = f"A TD method with action masks, {found.summary.partition(', ')[2]}"
    return replace(found, summary=summary, method=None, findings=tuple(findings))


def _is_another_method(found: Identity) -> bool:
    return any(each.kind in _OF_ANOTHER_METHOD for each in found.mistakes)


def _wanted_run(
    recording: ScriptRecording, first: JudgedRun, wanted: Wanted, passed_over: set[TrainingRun]
) -> JudgedRun:
    """Another run that is of the required method, or else the first. `passed_over` gains those that never will be."""
    assert first.run is not None
    for run in islice(other_runs(recording, first.run), _MOST_RUNS):
        if run in passed_over:
            continue
        found = _identify_run(recording, run, wanted)
        if found.method and not _is_another_method(found):
            where = f"This is the training run that begins at step {run.begin + 1:,}, and counts start there"
            return JudgedRun(replace(found, summary=f"{found.summary}. {where}"), run)
        if found.settled:
            passed_over.add(run)
    return first._replace(found=replace(first.found, settled=False))


def watch_until_settled(recording: ScriptRecording, wanted: Wanted, seconds: float) -> tuple[JudgedRun, bool]:
    """Let the script run until more steps would tell no more. Also say whether it stopped making steps.

    It may go `seconds` without a step, and is given three times as long in all. If its first training run is of another
    method than the one that is wanted, it goes on, since a later run may be of that one.
    """
    recording.run_to(1, START_UP * seconds)
    if not recording.length and not recording.ended:
        return JudgedRun(Identity(), None), True
    steps, most, left = _FIRST_LOOK, MOST_STEPS, 3 * seconds
    first, passed_over = JudgedRun(Identity(), None), set[TrainingRun]()
    while True:
        stuck = False
        while not (recording.ended or recording.length >= steps or stuck or left <= 0):
            before, began = recording.length, time.perf_counter()
            recording.run_to(steps, seconds)
            left -= time.perf_counter() - began
            stuck = recording.length == before and not recording.ended
        if not first.found.settled or recording.first:
            first = JudgedRun(identify_script(recording, wanted), first_run_of(recording))
        judged = first
        if _is_another_method(first.found) and not recording.first:
            judged, most = _wanted_run(recording, first, wanted, passed_over), _STEPS_FOR_RUNS
            is_full = 3 * len(recording.read()[1]) > ROOM  # with more steps, the first ones would be dropped
            most = steps if is_full or len(passed_over) >= _MOST_RUNS else most
        if judged.found.settled or recording.ended or stuck or left <= 0 or steps >= most:
            return judged, stuck
        steps = min(2 * steps if steps < _ENOUGH_STEPS else 3 * steps, most)
