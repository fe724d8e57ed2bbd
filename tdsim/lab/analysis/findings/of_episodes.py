"""Findings that show in the returns and the lengths of episodes."""

from collections.abc import Iterator

import numpy as np

from tdsim.engine.loop import CUT_OFF, DISCOUNTED, RETURN
from tdsim.lab.analysis.findings.case import FEWEST_EPISODES, Case, Finding, listed
from tdsim.worlds.grid import Grid


def of_episodes(case: Case) -> Iterator[Finding]:
    survey, recent = case.survey, case.recent(CUT_OFF)
    if case.episodes < FEWEST_EPISODES or not len(recent):
        return
    share, goals, (setting, cure) = float(recent.mean()), listed(survey.goals), _to_search_better(case)
    # Where episodes are short, a first reward may rightly take many of them, and the budget allows for that.
    if (share > 0.5 or case.episodes >= case.budget / 5) and survey.can_pay and _never_paid(case):
        text = f"All {case.episodes:,} episodes earned 0, so there is nothing to learn from yet. {cure}"
        yield Finding("no-reward", "No reward was ever seen", text, goals, setting)
        cure = ""  # once is enough
    evaluating = case.experiment.method.aim == "evaluation"
    if share > 0.5 and survey.can_end and survey.goals.any() and (evaluating or _meant_to_end(case)):
        text = f"{share:.0%} of the latest episodes met the step limit of {survey.limit:,} before any end. Raise it."
        yield Finding("cut-off", "Most episodes are cut off", f"{text} {cure}".strip(), goals, "max_steps")


def _never_paid(case: Case) -> bool:
    curves = case.curves.until(case.episodes)
    extremes = [points[figure] for points in (curves.least, curves.greatest) for figure in (RETURN, DISCOUNTED)]
    return not any(points[-100:].any() for points in extremes) and not any(points.any() for points in extremes)


def _start_is_blank(case: Case) -> bool:
    """Whether next to nothing has reached the start: less than a tenth of what the goal is worth from there."""
    survey, mdp = case.survey, case.survey.mdp
    worth = mdp.reward[survey.scoring].max(initial=0) * mdp.discount**survey.distance
    return bool(np.nanmax(np.abs(case.q[mdp.starts])) <= worth / 10)


def _meant_to_end(case: Case) -> bool:
    return isinstance(case.survey.world, Grid) or case.survey.best_ends


def _to_search_better(case: Case) -> tuple[str, str]:
    """A setting that would help the agent to find its goal, and how."""
    world, settings = case.survey.world, case.settings
    if case.experiment.agent:
        return "", "Does it explore, and break ties at random? A check against a built-in method will tell."
    if case.experiment.method.aim == "evaluation" or "visits" in settings:
        if not settings["exploring_starts"]:
            return "exploring_starts", "Exploring starts would begin some episodes near the goal."
        return "episodes", ""
    if isinstance(world, Grid) and not world.step_reward and _start_is_blank(case):
        return "step_reward", (
            "Where values tie, the agent only wanders. With a step reward of −1, γ = 0.99 and α = 0.5, "
            "it prefers what it has not tried."
        )
    if case.survey.can_pay and not settings["initial_value"] and not isinstance(world, Grid):
        return "initial_value", "A high first value would make the agent prefer what it has not tried."
    return "episodes", "More episodes help too, as do planning and replay."
