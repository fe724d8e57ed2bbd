"""The one analysis of classes and scripts: from the evidence to the method, its parameters and its mistakes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tdsim.lab.checking import formulas, mistakes
from tdsim.lab.checking.choices import ChoiceCounts
from tdsim.lab.checking.estimating import telling
from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.fitting import RIGHT, TRUSTED, Fit, fitted, search
from tdsim.lab.checking.formulas import NEXT_VALUE_OF, Formula
from tdsim.lab.checking.identity import Example, Identity, Wanted
from tdsim.lab.checking.judging import Finding, Judge
from tdsim.lab.checking.mistakes import Mistake, warning
from tdsim.lab.checking.nearly import nearly_expected_sarsa
from tdsim.lab.checking.samples import DueUpdates, samples_of
from tdsim.lab.checking.timing import Timing, timing_of
from tdsim.lab.checking.traces import traces_of
from tdsim.lab.checking.visits import visits_of
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.wording import counted, number

MONTE_CARLO = ("incremental-mc", "optimistic-mc", "mc-evaluation")
CHECKABLE = (*NEXT_VALUE_OF, "td-evaluation", *MONTE_CARLO)

_FEWEST_TO_BLAME, _ENOUGH = 8, 150  # updates
_OF_SARSA = ("taken", "taken here", "any")
_TITLES = {"td-evaluation": "TD prediction", "mc-evaluation": "Monte Carlo prediction"}


def identify(evidence: Evidence, wanted: Wanted) -> Identity:
    """Judge the updates. `with_choices` adds the rest."""
    with np.errstate(all="ignore"):
        if not len(evidence.updates[0]):
            return _of_no_change(evidence)
        timing = timing_of(evidence)
        fits, samples, n = _fits_for(evidence, timing, wanted)
        if timing.family == "episodes" and not (fits and fits[0].is_exact):
            for other in (timing._replace(family="backward"), timing._replace(family="forward")):
                if (tried := _fits_for(evidence, other, wanted, only_right=True))[0] and tried[0][0].is_exact:
                    timing, (fits, samples, n) = other, tried
                    break
        changed = int(np.count_nonzero(samples.changed))
        if timing.family == "replay":
            return _of_replay(fits, changed)
        if fits and fits[0].is_exact and (changed >= _FEWEST_TO_BLAME or not fits[0].formula.mistakes):
            return _of_fits(evidence, timing, fits, samples, n, wanted)
        if timing.mistake:
            return _listed(Identity("No known method", settled=changed > 20), [_of_timing(evidence, timing.mistake)])
        if changed < _FEWEST_TO_BLAME:
            return _unchecked(f"Only {counted(changed, 'update')} could be compared, which is too few.")
        values = evidence.tables[0].new
        if (values == values.round()).all():
            first = int(evidence.updates[0][0]) + 1
            return Identity("No known method", findings=(mistakes.INTEGER._replace(step=first),), settled=True)
        if (
            timing.family == "steps"
            and wanted.method in (None, "expected-sarsa")
            and len(evidence.tables) == 1
            and (found := nearly_expected_sarsa(samples, n))
        ):
            return found
        if not fits:
            return _listed(Identity("No known method", settled=True), [_of_timing(evidence, mistakes.UNKNOWN)])
        return _of_fits(evidence, timing, fits, samples, n, wanted)


def with_choices(found: Identity, choices: ChoiceCounts, findings: Sequence[Mistake], when: str = "") -> Identity:
    """`when` says which episodes the choices were made in."""
    words = choices.describe() if found.fit else ""
    summary = f"{found.summary}, {words} {when}".strip() if words else found.summary
    fit, more = found.fit, list(findings)
    uniform = fit and fit.formula.next_value == "expected" and fit.epsilon.constant == 1
    if uniform and choices.overall.value + 5 * choices.overall.error < 0.9:
        more.append(mistakes.UNIFORM)
    return replace(found, summary=summary, epsilon=choices.epsilon, findings=(*found.findings, *more))


def title_of(method: str, n: int | None = 1, has_traces: bool = False) -> str:
    title = _TITLES.get(method, METHODS[method].title)
    if has_traces:
        return {"q-learning": "Q(λ)", "td-evaluation": "TD(λ) prediction"}.get(method, f"{title}(λ)")
    return f"{n}-step {title}" if n and n > 1 else title


def _fits_for(
    evidence: Evidence, timing: Timing, wanted: Wanted, only_right: bool = False
) -> tuple[list[Fit], DueUpdates, int]:
    """The best fits, all the samples, and the number of rewards in a target."""
    right = ["max", "taken", "expected"]
    wrong = [*formulas.OF_ONE_TABLE, *formulas.OF_BOTH_STATES, *formulas.OF_EXPECTED, "any"]
    rewards, arithmetic = ["none", "negated", "discounted", "late", "total"], list(formulas.ARITHMETIC)[1:-1]
    if timing.family == "episodes":
        right, wrong, rewards = ["return"], [], ["past", "whole", "first", "negated", "discounted", "late"]
        arithmetic = ["no error", "assigned", "away", "twice", "added", "old outside"]
    elif evidence.columns == 1:
        right, wrong = ["max"], ["none", "best here"]
    elif len(evidence.tables) > 1:
        right, wrong = ["double"], [*formulas.OF_TWO_TABLES, "double picked here", "none", "argmax"]
    right.sort(key=lambda name: name != NEXT_VALUE_OF.get(wanted.method or ""))
    # An update that is made some steps late has that many rewards, or one more.
    lengths = [timing.lag + 1, timing.lag][: 1 + bool(timing.lag)]
    each = [samples_of(evidence, timing, n) for n in lengths]
    tried = [(samples[samples.repeats == 1], samples, n) for samples, n in zip(each, lengths, strict=True)]
    if not len(tried[0][0]):
        return [], tried[0][0], lengths[0]
    if timing.family == "replay" or only_right:
        return search(tried[0][0], right, [], [], []), each[0], 1
    if len(evidence.tables) > 1:  # the code of each table is often written apart, so only one may be wrong
        tried += [(single[single.table == k], samples, n) for single, samples, n in tried[:1] for k in (0, 1)]
    if timing.lag:
        tried.sort(key=lambda one: -max(getattr(fitted(one[0], Formula(name)), "share", 0) for name in right))
    results = []
    for single, samples, n in (each for each in tried if len(each[0])):
        more = (["undiscounted"], ["once"]) if n > 1 else ([], [])
        results.append((search(single, right, wrong, rewards + more[0], arithmetic + more[1]), samples, n))
        if results[-1][0] and (best := results[-1][0][0]).is_exact:
            if len(results) == 1 or len(evidence.tables) == 1 or best.formula.mistakes:
                break
            results.pop()
    return max(results, key=lambda result: result[0][0].share if result[0] else 0)


def _method_of(evidence: Evidence, fit: Fit, wanted: Wanted) -> str | None:
    """The method that the formula is, or is nearest to."""
    name = fit.formula.next_value
    if name == "return":
        if evidence.columns == 1 or wanted.method == "mc-evaluation":
            return "mc-evaluation"
        return "optimistic-mc" if fit.alpha.is_average else "incremental-mc"
    if evidence.columns == 1 or (name in _OF_SARSA and wanted.method == "td-evaluation"):
        return "td-evaluation"
    if len(evidence.tables) > 1:
        return "double-q"
    if name in ("expected", *formulas.OF_EXPECTED):
        return "expected-sarsa"
    if name in _OF_SARSA:
        return "sarsa"
    return "q-learning" if name in ("max", "min", "argmax", "best here", *formulas.OF_BOTH_STATES) else None


def _of_fits(ev: Evidence, timing: Timing, fits: list[Fit], samples: DueUpdates, n: int, wanted: Wanted) -> Identity:
    fit, is_whole = fits[0], timing.family == "episodes"
    method, is_trusted = _method_of(ev, fit, wanted), fit.share > TRUSTED
    meant = NEXT_VALUE_OF.get(wanted.method or "") if not is_whole and ev.columns > 1 else None
    if (meant == "double") != (len(ev.tables) > 1):
        meant = None
    right = Formula("return" if is_whole else meant or NEXT_VALUE_OF.get(method or "", "max"))
    if wanted.method == "td-evaluation" and ev.columns > 1 and not is_whole:
        right = Formula("taken")
    judge, discount = Judge(ev, fit, right, wanted), fit.guess.discount if fit.tells_discount else None
    if not is_trusted:
        return _listed(Identity("No known method", settled=len(samples) > 40), judge.of_rest())
    findings = [*judge.of_formula(), *judge.of_ends(), *judge.of_rewards(), *judge.of_rest()]
    findings += judge.of_parameters(discount)
    if fit.formula.next_value == "any" and meant in ("max", "expected"):
        other = mistakes.of_other_target("taken", wanted.method or "")
        findings = [(other._replace(step=m.step) if m.kind == "other-action" else m, e) for m, e in findings]
    if timing.mistake:
        findings.append(_of_timing(ev, timing.mistake))
    details, trace_decay, has_traces = [fit.alpha.describe("α")], None, timing.family == "traces"
    details.append("γ cannot be told yet" if discount is None else f"γ = {number(discount)}")
    title = title_of(method, n, has_traces) if method else "A TD method"
    if has_traces:
        trace_decay, words, more = _of_traces(ev, method, discount, bool(timing.mistake))
        details, findings = [*details, words], findings + more
    if is_whole:
        title, more = _of_visits(ev, fit, samples[samples.repeats > 1], judge, wanted)
        findings += more
    if len(fits) > 1:  # an agent that is greedy so far, or whose next values are all equal, fits several methods
        names = [title_of(_method_of(ev, each, Wanted()) or "", n, has_traces) for each in fits]
        title, method = f"{' or '.join(names)}, which do not differ so far", None
    if len(fits) > 1 or (discount is None and not fit.formula.mistakes):
        text = "The steps that were seen cannot tell " + ("the methods apart." if len(fits) > 1 else "its γ.")
        if discount is None or wanted.method not in [_method_of(ev, each, wanted) for each in fits]:
            findings.append((warning("unchecked", "It could be checked only in part", text), None))
    if method and wanted.method and not _is_alike(method, n, wanted, right != Formula(fit.formula.next_value)):
        text = f"It should be {title_of(wanted.method, wanted.n)}, and it is {title_of(method, n)}."
        findings.append((Mistake("method", "It is another method", text), None))
    found = Identity(
        ", ".join([title, *details]),
        method,
        fit.alpha.constant,
        discount,
        n=None if is_whole else n,
        trace_decay=trace_decay,
        updates=len(samples),
        fit=fit,
    )
    found = _listed(found, findings)
    if any(each.step for each in found.mistakes):
        found = replace(found, summary=f"Nearest to {found.summary.replace('A TD', 'a TD')}")
    terms, is_told = fit.samples.terms, discount is not None and len(fits) == 1
    ends = np.count_nonzero(terms.terminated) >= 3 and len(telling(fit.samples, fit.formula)) >= _ENOUGH / 3
    # If an episode ends in an ordinary state, a missing test of `terminated` shows only once that state has a value.
    ordinary = terms.terminated & np.isin(ev.next_state[fit.samples.reach], ev.state)
    ends = ends and (is_whole or not ordinary.any() or bool(terms.best[ordinary].any()))
    is_wrong = any(each.step for each in found.mistakes) and len(fits) == 1
    return replace(
        found, settled=bool((is_wrong or (is_told and ends)) and np.count_nonzero(samples.changed) >= _ENOUGH)
    )


def _is_alike(method: str, n: int, wanted: Wanted, is_reported: bool) -> bool:
    """`is_reported` says whether a difference in the next state's value has been named already."""
    if method in MONTE_CARLO:
        return wanted.method in MONTE_CARLO and (method == "mc-evaluation") == (wanted.method == "mc-evaluation")
    of_one_table = {method, wanted.method} <= {"q-learning", "sarsa", "expected-sarsa", "td-evaluation"}
    return (method == wanted.method or (is_reported and of_one_table)) and wanted.n in (None, n)


def _of_visits(ev: Evidence, fit: Fit, repeated: DueUpdates, judge: Judge, wanted: Wanted) -> tuple[str, list[Finding]]:
    title = "Monte Carlo prediction" if ev.columns == 1 or wanted.method == "mc-evaluation" else "Monte Carlo control"
    if not len(repeated):
        return title, []
    visits, unexplained = visits_of(fit, repeated)
    findings = list(judge.shown(mistakes.UNKNOWN, unexplained & fit.is_exact, repeated))
    if visits == "last":
        findings += judge.shown(mistakes.LAST_VISIT, repeated.changed, repeated)
    elif visits and wanted.visits not in (None, visits):
        text = f"It should be {wanted.visits}-visit Monte Carlo, and it is {visits}-visit."
        findings.append((Mistake("method", "It is another method", text), None))
    return f"{visits.capitalize()}-visit {title}" if visits in ("first", "every") else title, findings


def _of_traces(
    evidence: Evidence, method: str | None, discount: float | None, is_wrong: bool
) -> tuple[float | None, str, list[Finding]]:
    found, findings = traces_of(evidence), list[Mistake]()
    if found.fading is None or not discount:
        return None, "λ cannot be told yet", []
    trace_decay = round(found.fading / discount, 6)
    if trace_decay > 1.001:
        findings.append(mistakes.TRACES_SLOW)
    if method == "q-learning" and found.uncut:
        findings.append(mistakes.TRACES_UNCUT._replace(step=found.uncut))
    if not found.kind and not is_wrong:
        text = "They are neither accumulating nor replacing, so only each step's own update was checked."
        findings.append(warning("unchecked", "Its traces could not be checked", text))
    words = f"λ = {number(trace_decay)}" + (f" ({found.kind})" if found.kind else "")
    return trace_decay, words, [(each, None) for each in findings]


def _of_timing(evidence: Evidence, mistake: Mistake) -> Finding:
    """With the first entry that changed at the mistake's step and was not the step's own, if there is one."""
    steps, entries = evidence.updates
    step = mistake.step - 1 if mistake.step else int(steps[0])
    if not len(changed := entries[steps == step]):
        return mistake, None
    entry = min(changed, key=lambda each: each == evidence.entry[step])
    table, at = evidence.tables[0], np.array([entry])
    old, new = (float(table.filled(table.before(np.array([each]), at))[0]) for each in (step, step + 1))
    example = Example(step, 0, *divmod(int(entry), evidence.columns), old, new)
    return mistake._replace(step=step + 1), example if mistake.kind != "unknown" and old != new else None


def _of_no_change(evidence: Evidence) -> Identity:
    paid = np.flatnonzero((evidence.reward != 0) & (evidence.end < len(evidence)))
    if len(np.unique(evidence.episode[paid])) < 3:
        why = "it has had no reward" if not evidence.reward.any() else "too few episodes with a reward have ended"
        return _unchecked(f"The table did not change in {counted(len(evidence), 'step')}, and {why}.")
    return Identity("The table does not change", findings=(mistakes.NO_UPDATE,))


def _of_replay(fits: list[Fit], changed: int) -> Identity:
    """Only an update that nothing was added to in the same step can agree with the rule."""
    title = "Its planning or replay was not checked"
    text = (
        "After a step it also updates earlier ones, in an order that cannot be known. Turn that off to check the rest."
    )
    found = Identity("A method with planning or replay", findings=(warning("unchecked", title, text),))
    if not fits or np.count_nonzero((fits[0].explained == RIGHT) & fits[0].samples.changed) < 20:
        return found
    fit = fits[0]
    method = next(name for name, each in {**NEXT_VALUE_OF}.items() if each == fit.formula.next_value)
    if len(fits) > 1 or fit.guess.bonuses or not fit.tells_discount or fit.alpha.constant is None:
        return found
    alpha, discount = fit.alpha.constant, fit.guess.discount
    summary = f"{title_of(method)} with planning or replay, α = {number(alpha)}, γ = {number(discount)}"
    return replace(
        found, summary=summary, method=method, alpha=alpha, discount=discount, n=1, settled=changed > _ENOUGH, fit=fit
    )


def _unchecked(why: str) -> Identity:
    unchecked = warning("unchecked", "Its updates could not be checked", why)
    return Identity("The method cannot be told yet", findings=(unchecked,))


def _listed(found: Identity, findings: Iterator[Finding] | list[Finding]) -> Identity:
    """The findings are put in the order of their steps, and those that have no step come last."""
    examples = dict(sorted(findings, key=lambda each: each[0].step or np.inf))
    return replace(found, findings=tuple(examples), examples={key: each for key, each in examples.items() if each})
