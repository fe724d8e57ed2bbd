"""An update as its equation, and then with the numbers filled in. Each term has its colour on the grid."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from tdsim.engine.methods.importance import Weighting
from tdsim.engine.methods.planning import Bonus
from tdsim.engine.methods.policy_gradient import PolicyStep
from tdsim.engine.methods.tree_backup import Tree
from tdsim.gui.widgets import theme
from tdsim.lab.run.record import Step, Update
from tdsim.lab.settings.methods import Method
from tdsim.lab.wording import counted, digits_for, number
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Floats
from tdsim.worlds.world import World

if TYPE_CHECKING:  # it needs SciPy
    from tdsim.lab.run.drivers.dynamic_programming import Successor

_MOST_REWARDS, _MOST_TERMS, _MOST_PREFERENCES = 6, 8, 5
_MOST_NEXT_VALUES = 9
_EXPECTED = ("plan", "batch", "sweep")  # the kinds of update that set an entry to an expected value


class Notation(NamedTuple):
    state: str
    action: str
    policy: str
    step_size: str
    return_symbol: str
    time: str
    lag: int  # the reward of the step at time t has the index t + lag
    blends: bool = False  # whether the update is written as a mix of the target and the old value

    def at(self, symbol: str, later: int = 0) -> str:
        return f"{symbol}<sub>{self.time}{f'+{later}' if later else ''}</sub>"

    def reward(self, later: int = 0) -> str:
        return self.at("r", later + self.lag)

    def entry(self, table: str, later: int = 0) -> str:
        action = "" if table == "V" else f",{self.at(self.action, later)}"
        return f"{table}({self.at(self.state, later)}{action})"


NOTATIONS = {
    "s, a, π, α": Notation("s", "a", "π", "α", "G", "t", 1),
    "x, u, h, α": Notation("x", "u", "h", "α", "R", "k", 1),
    "s, a, π, η": Notation("s", "a", "π", "η", "G", "t", 0, blends=True),
}


def term(text: str, role: str) -> str:
    return f'<b style="color:{getattr(theme.current(), role)}">{text}</b>'


def table_of_lines(lines: Sequence[tuple[str, str]]) -> str:
    """Each line is a name and its working."""
    muted = theme.current().muted
    rows = (f'<tr><td style="color:{muted}; padding-right:8px">{name}</td><td>{text}</td></tr>' for name, text in lines)
    return f'<table cellspacing="0" cellpadding="2">{"".join(rows)}</table>'


def equation(update: Update, step: Step, method: Method, notation: Notation) -> str:
    table, alpha = _table_of(update), notation.step_size
    entry = term(notation.entry(table), "updated")
    if update.kind == "trace":
        plain = term(f"{table}({notation.state}{'' if table == 'V' else ',' + notation.action})", "updated")
        return f"{plain} ← {plain} + {alpha} e δ<br>e is the trace, and δ is the TD error."
    if update.kind in _EXPECTED:
        return _expected_update(update, method, notation)
    target, below, detail = _sampled_target(update, step, method, notation), [], update.detail
    if update.kind in ("path", "tree"):
        target, below = notation.at(notation.return_symbol), [f"{notation.at(notation.return_symbol)} = {target}"]
    if isinstance(detail, Weighting):
        target, alpha = (f"ρ&nbsp;{target}", alpha) if detail.total is None else (target, "ρ/Σρ")
        first, pair = f"{notation.time}{'' if table == 'V' else '+1'}", f"({notation.action}|{notation.state})"
        below.append(f"ρ = Π {notation.policy}{pair}&nbsp;/&nbsp;b{pair}, from step&nbsp;{first}&nbsp;on")
    if isinstance(detail, PolicyStep):
        below.append(_preference_update(detail, target, notation))
    if notation.blends:
        rule = f"{notation.entry(table)} ← {alpha}&nbsp;[{target}] + (1−{alpha})&nbsp;{entry}"
    else:
        rule = f"{notation.entry(table)} ← {entry} + {alpha}&nbsp;[&nbsp;{target} −&nbsp;{entry}&nbsp;]"
    return "<br>".join([rule, *below])


def sums(update: Update, step: Step, discount: float, notation: Notation) -> dict[str, str]:
    """The lines of the working, by their names."""
    error, digits = update.target - update.old, digits_for(update.old, update.new, update.target)

    def shown(value: float, role: str = "", operand: bool = False) -> str:
        text = term(number(value, digits), role) if role else number(value, digits)
        return f"({text})" if operand and value < 0 else text

    alpha, result = number(update.alpha), f"=&nbsp;{shown(update.new, 'accent')}"
    new = f"New&nbsp;{_table_of(update)}"
    if update.kind == "trace":
        trace, td_error = number(update.weight), update.bootstrap
        working = f"{shown(update.old, 'updated')} + {alpha} × {trace} × {shown(td_error, '', True)} {result}"
        return {"Trace&nbsp;e": trace, "TD&nbsp;error&nbsp;δ": shown(td_error), new: working}
    lines, target = {}, shown(update.reward, "reward")
    if update.kind == "path" and len(step.path) - update.place > 1:
        rewards = [visit.reward for visit in step.path[update.place : update.place + _MOST_REWARDS + 1]]
        series = _series(rewards, len(step.path) - update.place, step.path[-1].reward, discount)
        lines["Rewards"] = f"{series} =&nbsp;{target}"
    detail, total = update.detail, update.target
    if isinstance(detail, Bonus):
        lines["Bonus"] = f"κ × √{detail.tau:,} =&nbsp;{number(detail.bonus)}"
        lines["Reward"] = f"{number(detail.reward)} + {number(detail.bonus)} =&nbsp;{target}"
    if is_scaled := isinstance(detail, Weighting) and detail.total is None:
        total = update.reward + update.weight * update.bootstrap
    if update.bootstrap_state is not None or update.kind in _EXPECTED:
        target += f" + {number(update.weight)} × {shown(update.bootstrap, 'ahead', True)} =&nbsp;{shown(total)}"
    if isinstance(detail, Tree):
        lines = _tree_sums(detail, discount, notation)
    else:
        lines["Return" if is_scaled else "Target"] = target
    if isinstance(detail, Weighting):
        lines |= _ratio_sums(detail)
        if is_scaled:
            lines["Target"] = f"{number(detail.ratio)} × {shown(total, '', True)} =&nbsp;{shown(update.target)}"
    if update.kind in _EXPECTED:
        return lines | {new: f"{shown(update.old, 'updated')} → {shown(update.new, 'accent')}"}
    if isinstance(detail, PolicyStep) or not notation.blends:
        name = "Error&nbsp;δ" if isinstance(detail, PolicyStep) else "TD&nbsp;error"
        lines[name] = f"{shown(update.target)} − {shown(update.old, 'updated', True)} =&nbsp;{shown(error)}"
    if notation.blends:
        kept = f"{number(1 - update.alpha)} × {shown(update.old, 'updated', True)}"
        return lines | {new: f"{alpha} × {shown(update.target, '', True)} + {kept} {result}"}
    return lines | {new: f"{shown(update.old, 'updated')} + {alpha} × {shown(error, '', True)} {result}"}


def successor_sums(
    update: Update, successors: "Sequence[Successor]", name_of: Callable[[int], str]
) -> list[tuple[str, str]]:
    """The lines that work out an expected update's two sums: of the rewards, and of the next states' values."""
    digits = digits_for(update.old, update.new, update.target)
    rewards, states = defaultdict[float, float](float), defaultdict[tuple[int, bool, float], float](float)
    for each in successors:  # outcomes with the same reward, or the same next state, make one term
        rewards[each.reward] += each.probability
        states[each.state, each.ends, each.value] += each.probability

    def product(probability: float, value: float, role: str) -> str:
        factor = term(number(value, digits), role)
        return f"{number(probability)}&nbsp;×&nbsp;{f'({factor})' if value < 0 else factor}"

    lines = []
    if len(rewards) > 1:
        terms = [product(probability, reward, "reward") for reward, probability in rewards.items()]
        if len(terms) > _MOST_REWARDS:
            terms[_MOST_REWARDS - 1 :] = [f"… ({len(terms) - _MOST_REWARDS + 1:,} more)"]
        lines.append(("Reward", f"{' + '.join(terms)} =&nbsp;{term(number(update.reward, digits), 'reward')}"))
    likeliest = sorted(states.items(), key=lambda item: -item[1])
    count = len(likeliest) if len(likeliest) <= _MOST_TERMS else _MOST_TERMS - 1
    for (state, ends, value), probability in likeliest[:count]:
        working = f"{product(probability, value, 'ahead')} =&nbsp;{number(probability * value, digits)}"
        lines.append((f"To&nbsp;{name_of(state)}", f"{working} (the episode ends)" if ends else working))
    if rest := likeliest[count:]:
        total = sum(probability * value for (_, _, value), probability in rest)
        lines.append((f"To&nbsp;{len(rest):,} others", f"together {number(total, digits)}"))
    return [*lines, ("Sum&nbsp;Σ", term(number(update.bootstrap, digits), "ahead"))]


def next_values(update: Update, q: Floats, world: World) -> list[tuple[str, str]]:
    """The line with the values that a one-step target chose from. `q` is the table just after the update."""
    if update.bootstrap_state is None or update.action is None or update.other is not None:
        return []
    values = {action: value for action, value in enumerate(q[update.bootstrap_state].tolist()) if math.isfinite(value)}
    if update.bootstrap_state == update.state:
        values[update.action] = update.old
    shown = []
    for action, value in values.items():
        name = (
            world.move_set[action].arrow if isinstance(world, Grid) else f"{escape(str(world.actions[action])[:20])}:"
        )
        text = f"{name}&nbsp;{number(value)}"
        shown.append(term(text, "ahead") if action in update.bootstrap_actions else text)
    return [("Next&nbsp;Q", " &nbsp;".join(shown))] if len(shown) <= _MOST_NEXT_VALUES else []


def preference_sums(update: Update, name_of: Callable[[int], str]) -> list[tuple[str, str]]:
    """The lines that work out a state's new preferences. Of many actions, the one taken and the likeliest others."""
    if not isinstance(moved := update.detail, PolicyStep):
        return []
    offered = [action for action, value in enumerate(moved.old) if math.isfinite(value)]
    offered.sort(key=lambda action: (action != moved.action, -moved.probabilities[action]))
    lines = []
    for action in offered[:_MOST_PREFERENCES]:
        digits, taken = min(digits_for(moved.old[action], moved.new[action]), 5), int(action == moved.action)
        share = f"({taken}&nbsp;−&nbsp;{number(moved.probabilities[action], 3)})"
        change = f"{number(moved.alpha)} × {_operand(moved.error)} × {share}"
        new = term(number(moved.new[action], digits), "accent")
        lines.append((f"H&nbsp;{name_of(action)}", f"{number(moved.old[action], digits)} + {change} =&nbsp;{new}"))
    if rest := len(offered) - len(lines):
        lines.append(("", f"The other {counted(rest, 'preference')} moved in the same way."))
    return lines


def _sampled_target(update: Update, step: Step, method: Method, notation: Notation) -> str:
    if update.kind == "tree":
        pi, action = notation.policy, notation.action
        state, taken = notation.at(notation.state, 1), notation.at(action, 1)
        others = term(f"Σ&nbsp;{pi}({action}|{state})&nbsp;Q({state},{action})", "ahead")
        onward = f"{pi}({taken}|{state})&nbsp;{notation.at(notation.return_symbol, 1)}"
        reward = term(notation.reward(), "reward")
        return f"{reward} + γ&nbsp;[&nbsp;{others} +&nbsp;{onward}&nbsp;]<br>The sum leaves out {taken}."
    count = len(step.path) - update.place if update.kind == "path" else 1
    terms = [
        _power(later) + term(notation.reward(later), "reward") for later in sorted({0, min(1, count - 1), count - 1})
    ]
    if count > 3:
        terms.insert(2, "…")
    if update.bootstrap_state is not None:
        terms.append(_power(count) + term(_ahead(update, method, notation, count), "ahead"))
    return " +&nbsp;".join(terms)


def _expected_update(update: Update, method: Method, notation: Notation) -> str:
    s, a, hat = notation.state, notation.action, "" if update.kind == "sweep" else "\u0302"
    entry = term(f"V({s})" if update.action is None else f"Q({s},{a})", "updated")
    given, to = s if (update.action, update.kind) == (None, "batch") else f"{s},{a}", f"{s}′"
    value = method.next_value.format(s=to, a=f"{a}′", any_a=f"{a}′", pi=notation.policy)
    if update.action is None:
        value = f"V({to})"
    elif update.kind == "batch":
        to += f",{a}′"
    reward = f"r{hat}({given}) + κ√τ" if isinstance(update.detail, Bonus) else f"r{hat}({given})"
    target = f"{term(reward, 'reward')}<br>&nbsp; + γ {term(f'Σ p{hat}({to}|{given}) {value}', 'ahead')}"
    if (update.action, update.kind) == (None, "sweep"):
        return f"{entry} ← Σ {notation.policy}({a}|{s}) [&nbsp;{target}&nbsp;]"
    return f"{entry} ← {target}"


def _preference_update(moved: PolicyStep, target: str, notation: Notation) -> str:
    state, action = notation.at(notation.state), notation.action
    entry, error = f"H({state},{action})", "δ" if moved.baseline else target
    share = f"[&nbsp;1({action}={notation.at(action)}) −&nbsp;{notation.policy}({action}|{state})&nbsp;]"
    return f"{entry} ← {entry}<br>&nbsp; + β&nbsp;{error}&nbsp;{share}"


def _ratio_sums(weighting: Weighting) -> dict[str, str]:
    factors = [f"{number(target, 3)}/{number(behaviour, 3)}" for target, behaviour in weighting.factors]
    if more := weighting.steps - len(factors):
        factors.append(f"… ({more:,} more)")
    ratio = number(weighting.ratio)
    lines = {"Ratio&nbsp;ρ": f"{' × '.join(factors)} =&nbsp;{ratio}" if factors else f"{ratio}, as no step follows"}
    if weighting.total is not None:
        lines["ρ/Σρ"] = f"{ratio} / {number(weighting.total)} =&nbsp;{number(weighting.ratio / weighting.total)}"
    return lines


def _tree_sums(tree: Tree, discount: float, notation: Notation) -> dict[str, str]:
    """The return of each step, from the last one back to the one that is updated."""
    lines, onward = {}, ""
    for later, level in reversed(list(enumerate(tree.levels))):
        others, total = term(number(level.others), "ahead"), number(level.total)
        followed = f"{number(level.probability, 3)} × {onward or notation.at(notation.return_symbol, later + 1)}"
        ahead = _operand(level.others) if later == tree.steps - 1 else f"[{others} + {followed}]"
        working = f"{term(number(level.reward), 'reward')} + {number(discount)} × {ahead} =&nbsp;{total}"
        is_known = onward or not level.probability  # the record has only the first few levels
        lines[notation.at(notation.return_symbol, later)], onward = (
            working if is_known else total,
            _operand(level.total),
        )
    return lines


def _operand(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def _table_of(update: Update) -> str:
    return "V" if update.action is None else "Q" if update.table is None else f"Q<sup>{'AB'[update.table]}</sup>"


def _power(exponent: int) -> str:
    return ("", "γ&nbsp;")[exponent] if exponent < 2 else f"γ<sup>{exponent}</sup>&nbsp;"


def _ahead(update: Update, method: Method, notation: Notation, later: int) -> str:
    if update.action is None:
        return notation.entry("V", later)
    names = {
        "s": notation.at(notation.state, later),
        "a": notation.at(notation.action, later),
        "any_a": notation.action,
        "pi": notation.policy,
    }
    tables = {"Q": _table_of(update), "other": "Q<sup>B</sup>" if update.table == 0 else "Q<sup>A</sup>"}
    # A narrow panel may break the line only after a bracket or a comma.
    return re.sub(r"(?<![),]) ", "&nbsp;", method.next_value.format(**names, **tables))


def _series(first: Sequence[float], count: int, last: float, discount: float) -> str:
    def part(later: int, reward: float) -> str:
        text = term(number(reward), "reward")
        exponent = f"<sup>{later}</sup>" if later > 1 else ""
        factor = "" if discount == 1 or not later else f"{number(discount)}{exponent}×"
        return factor + (f"({text})" if later and reward < 0 else text)

    parts = [part(later, reward) for later, reward in enumerate(first)]
    return " + ".join(parts if count <= len(first) else [*parts[:3], f"… ({count - 4:,} more)", part(count - 1, last)])
