"""Each setting, declared once. The panel, the flags, file checking and the reference page come from here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tdsim.lab.settings.methods import METHODS
from tdsim.lab.settings.setting import Context, Setting
from tdsim.worlds.world import is_bandit

_HUGE = 1e100
SPEEDUPS = {"n": 1, "trace_decay": 0, "replay": 0}  # only one can be used. Each has the value that turns it off
# The settings that can decay. Each has its symbol, and what counts as a visit.
SCHEDULED = {
    "alpha": ("α", "an update of this entry"),
    "epsilon": ("ε", "a visit to this state"),
    "temperature": ("τ", "a visit to this state"),
}


def _only_for(methods: list[str]) -> Callable[[Context], str]:
    others = f"It is for {', '.join(methods)}"
    return lambda context: "" if context.method.name in methods else f"the method {context.method.name}. {others}"


def _exploring(context: Context) -> str:
    return "" if context.method.abilities.acts else f"the method {context.method.name}, which does not explore"


def _controlling(context: Context) -> str:
    follows = f"the method {context.method.name}, which follows its policy"
    return follows if context.method.aim == "evaluation" else _exploring(context)


def _exploring_by(rule: str, context: Context) -> str:
    if (chosen := context.values.get("exploration", "epsilon-greedy")) == rule:
        return _exploring(context)
    return _controlling(context) or f'exploration = "{chosen}". It is for "{rule}"'


def _bandit(context: Context) -> str:
    return "" if context.world is None or is_bandit(context.world) else "this world. It is for a bandit"


def _speedup_matters(setting: Setting, context: Context) -> object:
    """A speedup is shown while the others are off, and its details are shown while it is on."""
    if setting.detail_of:
        return context.values[setting.detail_of]
    return all(context.values.get(name, off) == off for name, off in SPEEDUPS.items() if name != setting.name)


def _needs_exploring_starts(context: Context) -> bool | None:
    """A fixed policy never takes most actions, so their Q can be learned only with exploring starts."""
    return (context.values.get("policy", "uniform") != "uniform" and context.values["table"] == "q") or None


def _labels(*values: str) -> dict[str, str]:
    return {value: value.capitalize() for value in values}


def _schedule_of(base: Setting, symbol: str, counted: str) -> Iterator[Setting]:
    """The four settings that make a setting decay."""
    name, decay = base.name, f"{base.name}_decay"

    def no_number(context: Context) -> str:
        if base.word and context.values.get(name) == base.word:
            return f'{name} = "{base.word}", which is a schedule itself. Give {name} a number'
        return base.why_unusable(context)

    def no_decay(context: Context) -> str:
        return f'{decay} = "none". Choose a decay' if context.values.get(decay) == "none" else no_number(context)

    def rate(context: Context) -> float:
        budget = context.given.get("episodes", 0) or SETTINGS["episodes"].default
        return {"power": 0.6, "exponential": 0.99}.get(context.values[decay], float(budget))

    part = partial(Setting, group=base.group, under=name, why_unusable=no_decay)
    yield part(
        decay,
        "Decay",
        f"How {symbol} falls over k ticks. Power: {symbol} / k^rate. Exponential: {symbol} · rate^(k−1). "
        "Linear: down to the floor over rate ticks.",
        "none",
        choices=_labels("none", "power", "exponential", "linear"),
        why_unusable=no_number,
    )
    yield part(
        f"{name}_rate",
        "Rate",
        "The power (up to 10), the factor (up to 1) or the number of ticks (1 or more).",
        0.6,
        high=1e18,
        live=True,
        usual=rate,
        usual_in_words="0.6 for power, 0.99 for exponential, `episodes` for linear",
    )
    yield part(
        f"{name}_per",
        "Tick per",
        f"What k counts, from 1. A visit is {counted}.",
        "episode",
        choices=_labels("visit", "episode", "step"),
        usual=lambda context: "visit" if context.values[decay] == "power" else None,
        usual_in_words="visit for power, else episode",
    )
    yield part(f"{name}_min", "Floor", f"{symbol} falls no lower.", 0.0, high=base.high, live=True)


_METHOD = (
    Setting(
        "method",
        "Method",
        "How values are learned.",
        "q-learning",
        choices={method.name: method.title for method in METHODS.values()},
    ),
    Setting(
        "policy",
        "Policy",
        "The policy to evaluate. Where a drawn one has no arrow, it is uniform.",
        "uniform",
        choices=_labels("uniform", "optimal", "drawn"),
    ),
    Setting(
        "table",
        "Learns",
        "Action values or state values. With V, control ranks actions by the true model.",
        "q",
        choices={"q": "Q, of actions", "v": "V, of states"},
    ),
    Setting(
        "visits",
        "Visits",
        "Whether every visit in an episode is updated, or only the first.",
        "every",
        choices=_labels("every", "first"),
    ),
    Setting(
        "trajectories",
        "Episodes a round",
        "How long a policy is held before it is improved.",
        20,
        low=1,
        high=10**9,
    ),
    Setting(
        "alpha",
        "Step size α",
        "How far each update moves a value toward its target. An average is 1 / the entry's updates.",
        0.1,
        word="average",
        live=True,
        usual=lambda context: 1.0 if context.given.get("alpha_decay", "none") != "none" else None,
        usual_in_words="0.1; 1 if it decays",
    ),
)
_EXPLORATION = (
    Setting(
        "exploration",
        "Exploration",
        "How actions are chosen.",
        "epsilon-greedy",
        choices={"epsilon-greedy": "ε-greedy", "softmax": "Softmax", "ucb": "UCB", "uniform": "Uniform"},
        why_unusable=_controlling,
    ),
    Setting(
        "epsilon",
        "Exploration rate ε",
        "The chance of picking from all the actions at random.",
        0.1,
        live=True,
        why_unusable=partial(_exploring_by, "epsilon-greedy"),
    ),
    Setting(
        "temperature",
        "Temperature τ",
        "Chances go as exp(Q / τ): high is nearly uniform, and low nearly greedy.",
        1.0,
        low=1e-300,
        high=_HUGE,
        live=True,
        why_unusable=partial(_exploring_by, "softmax"),
    ),
    Setting(
        "c",
        "Boldness c",
        "An action's bonus is sqrt(c ln N(s) / N(s,a)). Note that c is inside the root.",
        1.5,
        high=_HUGE,
        live=True,
        why_unusable=partial(_exploring_by, "ucb"),
    ),
    Setting(
        "exploring_starts",
        "Exploring starts",
        "Each episode begins with a state and an action drawn from all of them. When V is learned, only the state is.",
        False,
        why_unusable=_exploring,
        usual=_needs_exploring_starts,
        usual_in_words="false; true when evaluating Q of an optimal or drawn policy",
    ),
)
_FASTER = (
    Setting(
        "n",
        "Steps n",
        "The target is n rewards, and then the bootstrap.",
        1,
        low=1,
        high=10**9,
    ),
    Setting(
        "trace_decay",
        "Trace decay λ",
        "Each error also goes to earlier steps, fading by γλ a step. Q-learning cuts the traces when it explores.",
        0.0,
    ),
    Setting(
        "traces",
        "A revisit",
        "Whether a revisit sets the trace to 1, or adds 1 to it.",
        "replacing",
        choices={"replacing": "Replaces", "accumulating": "Accumulates"},
        detail_of="trace_decay",
    ),
    Setting(
        "replay",
        "Replays a step",
        "How many stored transitions are learned from again after each step.",
        0,
        high=100_000,
    ),
    Setting(
        "replay_order",
        "Order",
        "Backward is the newest first, and forward the same ones oldest first. Random draws from all.",
        "backward",
        choices=_labels("backward", "forward", "random"),
        detail_of="replay",
    ),
    Setting(
        "replay_capacity",
        "Replay capacity",
        "How many of the latest transitions are kept, across episodes.",
        10_000,
        low=1,
        high=10**7,
        detail_of="replay",
    ),
    Setting(
        "planning",
        "Plans a step",
        "How many expected updates are made from the model after each step.",
        5,
        high=100_000,
        live=True,
    ),
    Setting(
        "threshold",
        "Threshold",
        "A pending change no larger than this is not planned for.",
        1e-6,
        high=_HUGE,
        live=True,
    ),
)
_INITIAL = (
    Setting("initial_value", "Value", "Of every entry at first. High is optimistic.", 0.0, low=-_HUGE, high=_HUGE),
    Setting("initial_spread", "Spread", "The standard deviation of Gaussian noise on it.", 0.0, high=_HUGE),
)
_RUN = (
    Setting(
        "episodes",
        "Episodes",
        "The budget: how many episodes to run. In dynamic programming, a sweep counts as one.",
        500,
        high=2 * 10**9,
        live=True,
        zero="no limit",
    ),
    Setting(
        "max_steps",
        "Step limit",
        "An episode is cut off after this many steps. It still bootstraps from its last state.",
        1000,
        high=2 * 10**9,
        live=True,
        zero="no limit",
        matters=lambda context: context.method.abilities.acts,
    ),
    Setting(
        "seed",
        "Seed",
        "Decides every random draw, so that a run can be repeated exactly.",
        0,
        high=2**53,
    ),
    Setting(
        "redraw_means",
        "New arms for each seed",
        "A bandit's mean rewards are drawn from N(0, 1) by the seed, in place of those listed.",
        False,
        why_unusable=_bandit,
    ),
)


def _all_settings() -> Iterator[Setting]:
    """Each declared setting, with what follows from its group, from the methods that list it, and from its schedule."""
    titles = "Method", "Exploration", "Learn faster", "Initial values", "Run"
    for group, declared in zip(titles, (_METHOD, _EXPLORATION, _FASTER, _INITIAL, _RUN), strict=True):
        for setting in declared:
            setting, owner = replace(setting, group=group), setting.detail_of or setting.name
            if takers := [method.name for method in METHODS.values() if method.takes(owner)]:
                setting = replace(setting, why_unusable=_only_for(takers))
            if owner in SPEEDUPS:
                setting = replace(setting, matters=partial(_speedup_matters, setting))
            yield setting
            if setting.name in SCHEDULED:
                yield from _schedule_of(setting, *SCHEDULED[setting.name])


SETTINGS = {setting.name: setting for setting in _all_settings()}
