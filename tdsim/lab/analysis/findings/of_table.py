"""Findings about what has been learned. None is made unless that falls well short of the exact answer."""

from collections.abc import Iterator

import numpy as np

from tdsim.engine.loop import DISCOUNTED
from tdsim.exact import reach
from tdsim.exact.greedy import best_values, evenly, greedy_actions, mean_under
from tdsim.lab.analysis.convergence import is_constant
from tdsim.lab.analysis.findings.case import Case, Finding, listed
from tdsim.lab.wording import counted, number
from tdsim.worlds.mdp import Flags

# As shares of the size of a return, or of the values.
_FAINT, _SHORT, _POOR, _POOR_VALUES = 0.02, 0.15, 0.35, 0.4
_TINY, _LARGE_ALPHA = 0.01, 0.3
_SETTLED = 20  # α times the updates, past which an entry has long forgotten its first value


def of_table(case: Case) -> list[Finding]:
    """While episodes are left, only a cause that more of them won't mend is worth a word."""
    survey = case.survey
    if np.isnan(survey.evaluator.reference.start_value):
        return []
    of_values = [] if case.experiment.agent else [*_stalled(case), *_unsettled(case)]
    if case.experiment.method.aim == "evaluation":
        return of_values
    greedy = greedy_actions(case.q, survey.evaluator.tolerance) & survey.mdp.available
    earned = survey.earned(evenly(greedy))
    if (loss := _loss(case, earned)) <= _SHORT:
        return of_values
    gap = f"The greedy policy earns {number(earned, 3)}, and should come to {number(survey.aim_earns, 3)}."
    gap, worst = "The greedy policy may never end." if np.isnan(earned) else gap, _most_to_blame(case, greedy)
    if case.experiment.agent:
        return _of_own_agent(case, greedy, worst, gap) if loss > _POOR and case.episodes >= case.budget else []
    causes, spent = [*_farming(case, greedy), *of_values, *_died(case, worst, gap)], case.episodes >= case.budget
    if loss > _POOR:
        least_alpha = 0 if spent and not case.settings.get("planning") else _LARGE_ALPHA  # plans undo small jitter
        causes = [*_by_nature(case, gap), *causes] or list(_jitter(case, worst, gap, least_alpha))
        if spent and not causes:
            causes = [_unfinished(case, worst, gap)]
    if not causes or causes[0].kind == "farming":
        return causes
    return [*causes, *_looping(case, greedy), *_untried(case)]


def _of_own_agent(case: Case, greedy: Flags, worst: Flags, gap: str) -> list[Finding]:
    """What it does can be seen, but not why."""
    text = f"{gap} Check it against a built-in method. If it passes, try other settings or more episodes."
    return [Finding("short", "It falls short of the exact answer", text, listed(worst)), *_looping(case, greedy)]


def _loss(case: Case, earned: float) -> float:
    """By how much the agent falls short of what its method should earn, as a share."""
    survey, recent = case.survey, case.recent(DISCOUNTED)
    if np.isnan(survey.aim_earns) or not survey.scale:
        return 0.0
    loss = np.inf if np.isnan(earned) else (survey.aim_earns - earned) / survey.scale
    if (
        case.experiment.method.aim != "on-policy"
        or case.settings["exploring_starts"]
        or loss <= _SHORT
        or not len(recent)
    ):
        return loss
    # An on-policy learner's arrows often go astray for a moment. It mends that as it walks, and its returns stay good.
    expected = survey.aim_earns_exploring
    gap, doubt = expected - recent.mean(), 2 * recent.std() / np.sqrt(len(recent))
    size = max(survey.scale, abs(expected))
    return min(loss, float(gap / size - min(doubt / size, _POOR)))


def _most_to_blame(case: Case, greedy: Flags) -> Flags:
    """The states on the greedy policy's way whose wrong arrows cost most."""
    exact = case.survey.evaluator.reference
    costly = reach.reachable(case.survey.mdp, greedy) & reach.some(greedy & ~exact.greedy)
    cost = np.nan_to_num(best_values(exact.q) - mean_under(evenly(greedy), exact.q)) * (1 + case.state_visits) * costly
    worst: Flags = costly & (cost >= 0.1 * cost.max())
    return worst


def _wrong_values(case: Case, share: float) -> Flags:
    """The states whose values are off by this share, if on the whole those where the agent spends its time are."""
    evaluator, weights = case.survey.evaluator, case.visits / max(case.steps, 1)
    sizes, errors = np.nan_to_num(evaluator.reference.q) ** 2, np.nan_to_num(case.q - evaluator.reference.q) ** 2
    allowed = share**2 * max((weights * sizes).sum(), sizes[evaluator.counted].mean(), evaluator.mdp.noise.max() ** 2)
    return reach.some((errors > allowed) & (weights > 0)) & bool(0 < allowed < (weights * errors).sum())


def _stalled(case: Case) -> Iterator[Finding]:
    settings = case.settings
    if "alpha" not in settings or (settings["alpha"] == "average" and "visits" in settings):
        return
    alpha = case.now("alpha", float((case.visits.astype(float) ** 2).sum()) / max(case.steps, 1))
    per_visit = settings.get("alpha_per") == "visit"
    if alpha >= _TINY or (per_visit and settings["alpha_decay"] == "power" and settings["alpha_rate"] < 1):
        return
    if not (wrong := _wrong_values(case, _POOR_VALUES / 2)).any():
        return
    if not is_constant(settings, "alpha"):
        text = f"α is down to {number(alpha, 2)}, and the values are still far from the exact ones. "
        text += "Let α fall as a power of 0.6, and tick per visit."
        setting = "alpha" if settings["alpha"] == "average" else "alpha_decay" if per_visit else "alpha_per"
        yield Finding("stalled", "The step size died too soon", text, listed(wrong), setting)
    elif alpha * case.budget < _SETTLED:
        text = f"With α = {number(alpha)} the values hardly move, and they are far from the exact ones. Raise α."
        yield Finding("stalled", "The step size is too small", text, listed(wrong), "alpha")


def _unsettled(case: Case) -> Iterator[Finding]:
    """A large α in a random world is ill even at a moment when its arrows happen to be good."""
    evaluating = case.experiment.method.aim == "evaluation"
    if evaluating or (case.survey.why_random and (case.survey.spread > 0).any()):
        wrong = _wrong_values(case, _POOR_VALUES if evaluating else _POOR_VALUES / 2)
        yield from _jitter(case, wrong, "The values are far from the exact ones.", _LARGE_ALPHA)


def _farming(case: Case, greedy: Flags) -> Iterator[Finding]:
    survey = case.survey
    paying = survey.paying_loops(greedy)
    if paying.any() and survey.goals.any() and survey.chance_of_goal(greedy) < 0.5 <= survey.chance_of_goal(survey.aim):
        states = survey.entered(paying)
        text = (
            f"The agent keeps coming back to {survey.named(states)}, which pays each time, and has not learned that "
            "the goal pays more. A high first value, or a larger ε, would make it look further."
        )
        yield Finding("farming", "It has settled for a small reward", text, listed(states), "initial_value")


def _looping(case: Case, greedy: Flags) -> Iterator[Finding]:
    survey, mdp = case.survey, case.survey.mdp
    stuck = reach.reachable(mdp, greedy) & ~reach.can_end(mdp, greedy)
    if survey.best_ends and (stuck := stuck & reach.can_end(mdp, survey.evaluator.optimal)).any():
        states = stuck & np.isin(np.arange(len(stuck)), mdp.origins[reach.on_a_loop(mdp, greedy)])
        text = (
            f"Following the arrows from the start goes round through {survey.named(states)} and never ends. "
            "The values there are still wrong, and must be updated more before they point the way out."
        )
        yield Finding("loop", "The greedy policy loops", text, listed(states))


def _by_nature(case: Case, gap: str) -> Iterator[Finding]:
    method = case.experiment.method
    if "visits" in case.settings:
        text = f"{gap} {method.why_no_proof} A method that bootstraps, such as SARSA, may do better."
        yield Finding("method", f"{method.title} struggles here", text, setting="method")


def _died(case: Case, worst: Flags, gap: str) -> Iterator[Finding]:
    settings = case.settings
    if settings["exploring_starts"] or not worst.any():
        return
    visits = float(case.state_visits[worst].max())
    for name, symbol, least in (("epsilon", "ε", _TINY), ("temperature", "τ", _TINY * case.survey.scale)):
        if name in settings and (value := case.now(name, visits)) < least:
            fixed = is_constant(settings, name)
            text = (
                f"{gap} {symbol} is {'' if fixed else 'down to '}{number(value, 2)}, so better actions are hardly "
                f"ever tried. {'Raise it.' if fixed else 'Give it a floor, or a slower decay.'}"
            )
            title = "It hardly explores" if fixed else "Exploration died too soon"
            yield Finding("exploration", title, text, listed(worst), name if fixed else f"{name}_min")


def _jitter(case: Case, states: Flags, gap: str, least_alpha: float) -> Iterator[Finding]:
    settings = case.settings
    if "alpha_decay" not in settings or not states.any() or not (cause := case.survey.why_random):
        return
    visits = float(np.average(case.state_visits[states], weights=1 + case.state_visits[states]))
    alpha, fixed = case.now("alpha", visits), is_constant(settings, "alpha")
    if case.experiment.method.aim == "optimal":  # whose targets are only as random as the world
        variance = alpha / (2 - alpha) * (case.survey.spread * case.visits).sum() / case.steps
        if variance < (_FAINT * case.survey.scale) ** 2:
            return
    if (fixed or alpha == settings["alpha_min"]) and alpha >= least_alpha and alpha * visits >= _SETTLED:
        text = (
            f"{gap} {cause}, and each update moves a value {alpha:.0%} of the way to one chance result, so it "
            f"never settles. {'Give α a power decay from 1, or lower it.' if fixed else 'Lower the floor under α.'}"
        )
        setting = "alpha_decay" if fixed else "alpha_min"
        yield Finding("jitter", "A constant α keeps the values jittering", text, listed(states), setting)


def _unfinished(case: Case, worst: Flags, gap: str) -> Finding:
    setting, cure = "episodes", "Run more episodes, explore more, or learn more from each step with replay or planning."
    if case.settings.get("alpha") == "average" and not case.survey.mdp.ends.all():
        setting, cure = "alpha", "An average never forgets the first targets, which were wrong. Use a power decay."
    return Finding("unfinished", "It has not learned enough yet", f"{gap} {cure}", listed(worst), setting)


def _untried(case: Case) -> Iterator[Finding]:
    """Only those on the best route count: the others cost nothing."""
    survey, settings = case.survey, case.settings
    tried = reach.some(survey.evaluator.reference.greedy & (case.visits > 0))
    if not survey.evaluator.learns_v and (states := survey.route & ~tried & reach.some(survey.aim)).any():
        text = (
            f"In {counted(int(states.sum()), 'state')} on the best route the best action was never tried: "
            f"{survey.named(states)}. Explore more, with a high first value or exploring starts."
        )
        setting = "episodes" if settings["exploring_starts"] else "initial_value"
        yield Finding("untried", "Some pairs were never tried", text, listed(states), setting)
