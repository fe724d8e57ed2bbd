"""Each setting, declared once. The panel, the flags, file checking and the reference page come from here."""

from collections.abc import Callable, Iterator
from typing import Any

from tdsim.lab.settings.methods import METHODS
from tdsim.lab.settings.setting import Context, Setting
from tdsim.worlds.world import is_bandit

Reason = Callable[[Context], str]
_HUGE = 1e100
_METHOD, _EXPLORATION, _FASTER, _FIRST, _RUN = "Method", "Exploration", "Learn faster", "Initial values", "Run"


def _own(name: str) -> Reason:
    def reason(context: Context) -> str:
        takers = ", ".join(method.name for method in METHODS.values() if method.takes(name))
        return "" if context.method.takes(name) else f"the method {context.method.name}. It is for {takers}"

    return reason


def _sampling(context: Context) -> str:
    return f"the method {context.method.name}, which does not explore" if not context.method.abilities.acts else ""


def _controlling(context: Context) -> str:
    follows = f"the method {context.method.name}, which follows its policy" * (context.method.aim == "evaluation")
    return _sampling(context) or follows


def _exploring_by(rule: str) -> Reason:
    def reason(context: Context) -> str:
        chosen = context.values.get("exploration", "epsilon-greedy")
        if chosen == rule:
            return _sampling(context)
        return _controlling(context) or f'exploration = "{chosen}". It is for "{rule}"'

    return reason


def _bandit(context: Context) -> str:
    return "" if context.world is None or is_bandit(context.world) else "this world. It is for a bandit"


def _alone(name: str) -> Callable[[Context], bool]:
    """n, traces and replay exclude each other."""
    return lambda context: all(context.values.get(key, off) == off for key, off in SPEEDUPS.items() if key != name)


def _labels(*values: str) -> dict[str, str]:
    return {value: value.capitalize() for value in values}


def _scheduled(base: Setting, symbol: str, counted: str) -> Iterator[Setting]:
    """A setting, and the four that make it decay."""
    name, decay = base.name, f"{base.name}_decay"

    def no_number(context: Context) -> str:
        averaged = base.word and context.values.get(name) == base.word
        return base.why_unusable(context) or (
            f'{name} = "{base.word}", which is a schedule itself. Give {name} a number' if averaged else ""
        )

    def no_decay(context: Context) -> str:
        return no_number(context) or f'{decay} = "none". Choose a decay' * (context.values[decay] == "none")

    def rate(context: Context) -> float:
        budget = context.given.get("episodes", 0) or SETTINGS["episodes"].default
        return {"power": 0.6, "exponential": 0.99}.get(context.values[decay], float(budget))

    shared: dict[str, Any] = {"group": base.group, "under": name}
    yield base
    yield Setting(
        decay,
        "Decay",
        f"How {symbol} falls over k ticks. Power: {symbol} / k^rate. Exponential: {symbol} · rate^(k−1). "
        "Linear: down to the floor over rate ticks.",
        "none",
        choices=_labels("none", "power", "exponential", "linear"),
        why_unusable=no_number,
        **shared,
    )
    yield Setting(
        f"{name}_rate",
        "Rate",
        "The power (up to 10), the factor (up to 1) or the number of ticks (1 or more).",
        0.6,
        high=1e18,
        live=True,
        why_unusable=no_decay,
        usual=rate,
        usual_in_words="0.6 for power, 0.99 for exponential, `episodes` for linear",
        **shared,
    )
    yield Setting(
        f"{name}_per",
        "Tick per",
        f"What k counts, from 1. A visit is {counted}.",
        "episode",
        choices=_labels("visit", "episode", "step"),
        why_unusable=no_decay,
        usual=lambda context: "visit" if context.values[decay] == "power" else None,
        usual_in_words="visit for power, else episode",
        **shared,
    )
    yield Setting(
        f"{name}_min",
        "Floor",
        f"{symbol} falls no lower.",
        0.0,
        high=base.high,
        live=True,
        why_unusable=no_decay,
        **shared,
    )


SPEEDUPS = {"n": 1, "trace_decay": 0, "replay": 0}  # each with the value that turns it off

_ALL = (
    Setting(
        "method",
        "Method",
        "How values are learned.",
        "q-learning",
        _METHOD,
        choices={method.name: method.title for method in METHODS.values()},
    ),
    Setting(
        "policy",
        "Policy",
        "The policy to evaluate. Where a drawn one has no arrow, it is uniform.",
        "uniform",
        _METHOD,
        choices=_labels("uniform", "optimal", "drawn"),
        why_unusable=_own("policy"),
    ),
    Setting(
        "table",
        "Learns",
        "Action values or state values. With V, control ranks actions by the true model.",
        "q",
        _METHOD,
        choices={"q": "Q, of actions", "v": "V, of states"},
        why_unusable=_own("table"),
    ),
    Setting(
        "visits",
        "Visits",
        "Whether every visit in an episode is updated, or only the first.",
        "every",
        _METHOD,
        choices=_labels("every", "first"),
        why_unusable=_own("visits"),
    ),
    Setting(
        "trajectories",
        "Episodes a round",
        "How long a policy is held before it is improved.",
        20,
        _METHOD,
        low=1,
        high=10**9,
        why_unusable=_own("trajectories"),
    ),
    *_scheduled(
        Setting(
            "alpha",
            "Step size α",
            "How far each update moves a value toward its target. An average is 1 / the entry's updates.",
            0.1,
            _METHOD,
            word="average",
            live=True,
            why_unusable=_own("alpha"),
            usual=lambda context: 1.0 if context.given.get("alpha_decay", "none") != "none" else None,
            usual_in_words="0.1; 1 if it decays",
        ),
        "α",
        "an update of this entry",
    ),
    Setting(
        "exploration",
        "Exploration",
        "How actions are chosen.",
        "epsilon-greedy",
        _EXPLORATION,
        choices={"epsilon-greedy": "ε-greedy", "softmax": "Softmax", "ucb": "UCB", "uniform": "Uniform"},
        why_unusable=_controlling,
    ),
    *_scheduled(
        Setting(
            "epsilon",
            "Exploration rate ε",
            "The chance of picking from all the actions at random.",
            0.1,
            _EXPLORATION,
            live=True,
            why_unusable=_exploring_by("epsilon-greedy"),
        ),
        "ε",
        "one to this state",
    ),
    *_scheduled(
        Setting(
            "temperature",
            "Temperature τ",
            "Chances go as exp(Q / τ): high is nearly uniform, and low nearly greedy.",
            1.0,
            _EXPLORATION,
            low=1e-300,
            high=_HUGE,
            live=True,
            why_unusable=_exploring_by("softmax"),
        ),
        "τ",
        "one to this state",
    ),
    Setting(
        "c",
        "Boldness c",
        "An action's bonus is sqrt(c ln N(s) / N(s,a)). Note that c is inside the root.",
        1.5,
        _EXPLORATION,
        high=_HUGE,
        live=True,
        why_unusable=_exploring_by("ucb"),
    ),
    Setting(
        "exploring_starts",
        "Exploring starts",
        "Each episode begins with a state and an action drawn from all of them. When V is learned, only the state is.",
        False,
        _EXPLORATION,
        why_unusable=_sampling,
        usual=lambda context: (
            (context.values.get("policy", "uniform") != "uniform" and context.values["table"] == "q") or None
        ),
        usual_in_words="false; true when evaluating Q of an optimal or drawn policy",
    ),
    Setting(
        "n",
        "Steps n",
        "The target is n rewards, and then the bootstrap.",
        1,
        _FASTER,
        low=1,
        high=10**9,
        why_unusable=_own("n"),
        matters=_alone("n"),
    ),
    Setting(
        "trace_decay",
        "Trace decay λ",
        "Each error also goes to earlier steps, fading by γλ a step. Q-learning cuts the traces when it explores.",
        0.0,
        _FASTER,
        why_unusable=_own("trace_decay"),
        matters=_alone("trace_decay"),
    ),
    Setting(
        "traces",
        "A revisit",
        "Whether a revisit sets the trace to 1, or adds 1 to it.",
        "replacing",
        _FASTER,
        choices={"replacing": "Replaces", "accumulating": "Accumulates"},
        why_unusable=_own("trace_decay"),
        matters=lambda context: context.values["trace_decay"],
    ),
    Setting(
        "replay",
        "Replays a step",
        "How many stored transitions are learned from again after each step.",
        0,
        _FASTER,
        high=100_000,
        why_unusable=_own("replay"),
        matters=_alone("replay"),
    ),
    Setting(
        "replay_order",
        "Order",
        "Backward is the newest first, and forward the same ones oldest first. Random draws from all.",
        "backward",
        _FASTER,
        choices=_labels("backward", "forward", "random"),
        why_unusable=_own("replay"),
        matters=lambda context: context.values["replay"],
    ),
    Setting(
        "replay_capacity",
        "Replay capacity",
        "How many of the latest transitions are kept, across episodes.",
        10_000,
        _FASTER,
        low=1,
        high=10**7,
        why_unusable=_own("replay"),
        matters=lambda context: context.values["replay"],
    ),
    Setting(
        "planning",
        "Plans a step",
        "How many expected updates are made from the model after each step.",
        5,
        _FASTER,
        high=100_000,
        live=True,
        why_unusable=_own("planning"),
    ),
    Setting(
        "threshold",
        "Threshold",
        "A pending change no larger than this is not planned for.",
        1e-6,
        _FASTER,
        high=_HUGE,
        live=True,
        why_unusable=_own("threshold"),
    ),
    Setting("initial_value", "Value", "Of every entry at first. High is optimistic.", 0.0, _FIRST, -_HUGE, _HUGE),
    Setting("initial_spread", "Spread", "The standard deviation of Gaussian noise on it.", 0.0, _FIRST, 0, _HUGE),
    Setting(
        "episodes",
        "Episodes",
        "The budget: how many episodes to run. In dynamic programming, a sweep counts as one.",
        500,
        _RUN,
        high=2 * 10**9,
        live=True,
        zero="no limit",
    ),
    Setting(
        "max_steps",
        "Step limit",
        "An episode is cut off after this many steps. It still bootstraps from its last state.",
        1000,
        _RUN,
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
        _RUN,
        high=2**53,
    ),
    Setting(
        "redraw_means",
        "New arms for each seed",
        "A bandit's mean rewards are drawn from N(0, 1) by the seed, in place of those listed.",
        False,
        _RUN,
        why_unusable=_bandit,
    ),
)
SETTINGS = {setting.name: setting for setting in _ALL}
