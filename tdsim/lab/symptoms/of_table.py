"""Findings about what has been learned. None is made unless that falls well short of the exact answer."""

from collections.abc import Iterator

import numpy as np

from tdsim.engine.loop import DISCOUNTED
from tdsim.exact import reach
from tdsim.exact.greedy import evenly, greedy_actions, mean_under
from tdsim.lab.convergence import is_constant
from tdsim.lab.symptoms.case import Case, Finding, listed
from tdsim.lab.wording import counted, number
from tdsim.worlds.mdp import Flags, Floats

# As shares of the size of a return.
_POOR_POLICY, _POOR_RETURNS, _POOR_VALUES = 0.25, 0.5, 0.4
_TINY = 0.01  # an α or an ε that has all but stopped
_SETTLED = 20  # α times the updates, past which an entry has long forgotten its first value


def of_table(case: Case) -> list[Finding]:
    survey = case.survey
    if np.isnan(survey.judge.reference.start_value):
        return []
    stalled = list(_stalled(case))
    if case.experiment.method.aim == "evaluation":
        wrong = _wrong_values(case)
        return stalled or list(_jitter(case, wrong, "The values are far from the exact ones.") if wrong.any() else ())
    greedy = greedy_actions(case.q, survey.judge.tolerance) & survey.mdp.available
    earned = survey.earned(evenly(greedy))
    if not _falls_short(case, earned):
        return stalled
    gap = f"The greedy policy earns {number(earned, 3)}, where {number(survey.aim_earns, 3)} is possible."
    gap = "The greedy policy may never end." if np.isnan(earned) else gap
    loss = np.nan_to_num(survey.judge.reference.v - mean_under(evenly(greedy), survey.judge.reference.q))
    costly = reach.reachable(survey.mdp, greedy) & reach.some(greedy & ~survey.judge.reference.greedy)
    blame = np.where(costly, np.abs(loss) * (1 + case.state_visits), 0)
    worst = costly & (blame >= 0.1 * blame.max())
    # While episodes are left, only a cause that more of them won't mend is worth a word.
    causes = stalled or [*_by_nature(case, gap), *_died(case, worst, gap)] or list(_jitter(case, worst, gap))
    spent = case.episodes >= case.budget
    found = [*(_looping(case, greedy) if causes or spent else ()), *causes]
    if spent:
        found += _untried(case)
        if not causes:
            text = f"{gap} Run more episodes, or learn more from each: a larger α, replay or planning."
            found.append(Finding("unfinished", "It has not learned enough yet", text, listed(worst), "episodes"))
    return found


def _falls_short(case: Case, earned: float) -> bool:
    survey = case.survey
    if np.isnan(survey.aim_earns) or earned >= survey.aim_earns - _POOR_POLICY * survey.scale - 1e-12:
        return False
    recent = case.recent(DISCOUNTED)
    if case.experiment.method.aim != "on-policy" or case.settings["exploring_starts"] or not len(recent):
        return True
    # An on-policy learner's arrows often loop for a moment. It mends that as it walks, and its returns stay good.
    expected = survey.aim_earns_exploring
    allowed = _POOR_POLICY if earned >= recent.mean() else _POOR_RETURNS
    return bool(recent.mean() < expected - allowed * max(survey.scale, abs(expected)))


def _wrong_values(case: Case) -> Flags:
    """The states whose values are far off, if on the whole those where the agent spends its time are."""
    exact, weights = np.nan_to_num(case.survey.judge.reference.q), case.visits / max(case.steps, 1)
    errors: Floats = np.nan_to_num(case.q - exact) ** 2
    allowed = _POOR_VALUES**2 * max(float((weights * exact**2).sum()), case.survey.mdp.noise.max() ** 2, 1e-300)
    return reach.some((errors > allowed) & (weights > 0)) & bool((weights * errors).sum() > allowed)


def _stalled(case: Case) -> Iterator[Finding]:
    settings = case.settings
    if "alpha" not in settings:
        return
    typical = float(np.median(case.visits[case.visits > 0])) if case.visits.any() else 0.0
    alpha, sound = case.now("alpha", typical), (settings.get("alpha_decay"), settings.get("alpha_per"))
    if alpha >= _TINY or (sound == ("power", "visit") and settings["alpha_rate"] < 1):
        return
    if not (wrong := _wrong_values(case)).any():
        return
    if is_constant(settings, "alpha"):
        if alpha * case.budget < _SETTLED:
            text = f"With α = {number(alpha)} the values hardly move, and they are far from the exact ones. Raise α."
            yield Finding("stalled", "The step size is too small", text, listed(wrong), "alpha")
    else:
        text = f"α is down to {number(alpha, 2)}, and the values are still far from the exact ones. "
        setting = "alpha" if settings["alpha"] == "average" else "alpha_decay" if sound[1] == "visit" else "alpha_per"
        text += "Let α fall as a power of 0.6, and tick per visit."
        yield Finding("stalled", "The step size died too soon", text, listed(wrong), setting)


def _looping(case: Case, greedy: Flags) -> Iterator[Finding]:
    survey, mdp = case.survey, case.survey.mdp
    stuck = reach.reachable(mdp, greedy) & ~reach.can_end(mdp, greedy)
    if not survey.best_ends:
        return
    paying = survey.paying_loops(greedy)
    if paying.any() and survey.goals.any() and survey.chance_of_goal(greedy) < 0.5 <= survey.chance_of_goal(survey.aim):
        states = np.isin(np.arange(len(stuck)), mdp.next_state[paying])
        text = (
            f"The agent keeps coming back to {survey.named(states)}, which pays each time, and has not learned that "
            "the goal pays more. A high first value, or a larger ε, would make it look further."
        )
        yield Finding("farming", "It has settled for a small reward", text, listed(states), "initial_value")
    elif stuck.any():
        states = stuck & np.isin(np.arange(len(stuck)), mdp.origins[reach.on_a_loop(mdp, greedy)])
        text = (
            f"Following the arrows from the start goes round through {survey.named(states)} and never ends. "
            "The values there are still wrong, and must be updated more before they point the way out."
        )
        yield Finding("loop", "The greedy policy loops", text, listed(states))


def _by_nature(case: Case, gap: str) -> Iterator[Finding]:
    method = case.experiment.method
    if "visits" in case.settings:
        text = f"{gap} {method.unproved} A method that bootstraps, such as SARSA, may do better."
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


def _jitter(case: Case, worst: Flags, gap: str) -> Iterator[Finding]:
    settings = case.settings
    if "alpha_decay" not in settings or not worst.any() or not (cause := case.survey.why_random):
        return
    visits = float(np.average(case.state_visits[worst], weights=1 + case.state_visits[worst]))
    alpha, fixed = case.now("alpha", visits), is_constant(settings, "alpha")
    if (fixed or alpha == settings["alpha_min"]) and alpha * visits >= _SETTLED:
        if alpha >= 0.2 or case.episodes >= case.budget:
            text = (
                f"{gap} {cause}, and each update moves a value {alpha:.0%} of the way to one chance result, so it "
                f"never settles. {'Give α a power decay, or lower it.' if fixed else 'Lower the floor under α.'}"
            )
            setting = "alpha_decay" if fixed else "alpha_min"
            yield Finding("jitter", "A constant α keeps the values jittering", text, listed(worst), setting)


def _untried(case: Case) -> Iterator[Finding]:
    """Only those on the best route count: the others cost nothing."""
    survey, settings = case.survey, case.settings
    tried = reach.some(survey.judge.reference.greedy & (case.visits > 0))
    if not survey.judge.on_states and (states := survey.route & ~tried & reach.some(survey.aim)).any():
        text = (
            f"In {counted(int(states.sum()), 'state')} on the best route the best action was never tried: "
            f"{survey.named(states)}. Explore more, with a high first value or exploring starts."
        )
        setting = "episodes" if settings["exploring_starts"] else "initial_value"
        yield Finding("untried", "Some pairs were never tried", text, listed(states), setting)
