"""Settings that suit a calculation by hand, and the methods that have none."""

from collections.abc import Collection
from typing import Any

from tdsim.errors import TdsimError
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.settings.declarations import SETTINGS
from tdsim.lab.wording import SYMBOLS, number

EARLIER_UPDATES = 3  # that each entry has had, if α is 1 / N
EARLIER_WEIGHT = 4  # Σρ of each entry, in weighted importance sampling
_MOST_STEPS_AHEAD = 3
_NEEDS_EQUATIONS = "solves a system of equations, which is too long for a worksheet"


def simplified(experiment: Experiment, kept: Collection[str] = ()) -> tuple[Experiment, list[str]]:
    """The experiment as a worksheet has it, with a sentence for each difference. The `kept` numbers do not change."""
    _refuse_unsuitable(experiment)
    original = experiment = experiment.with_changes([])
    for choose in (_structure, _numbers):
        changes = {name: value for name, value in choose(experiment).items() if _applies(experiment, name)}
        experiment = experiment.replace(**{name: changes[name] for name in changes if name not in kept})
    before, after = ({**each.settings, "discount": each.world.discount} for each in (original, experiment))
    told = ["alpha", "discount", "trace_decay", "n", "planning", "replay", "kappa", "policy_alpha", "table"]
    told += ["epsilon"] if uses_epsilon(experiment) else []
    differences = [
        f"{SYMBOLS.get(name, name)} = {_written(after[name])} (not {_written(before[name])})"
        for name in told
        if name in before and name in after and before[name] != after[name]
    ]
    if before.get("alpha_decay", "none") != "none":
        differences.append("an α that does not decay")
    if uses_epsilon(experiment) and before.get("exploration") != after.get("exploration"):
        differences.append(f"ε-greedy exploration in place of {before['exploration']}")
    if before.get("in_place"):
        differences.append("a sweep that is not in place")
    listed = " and ".join(filter(None, [", ".join(differences[:-1]), *differences[-1:]]))
    notices = [f"To be easy by hand, the worksheet has {listed}."] if listed else []
    if after.get("policy") == "uniform" and samples_by_importance(experiment):
        notices.append("The policy is uniform, so every ratio ρ is 1. Evaluate another policy to get other ratios.")
    return experiment, notices


def uses_epsilon(experiment: Experiment) -> bool:
    """Whether the answers depend on it."""
    return experiment.method.name == "expected-sarsa" or samples_by_importance(experiment)


def samples_by_importance(experiment: Experiment) -> bool:
    return experiment.method.name == "off-policy-mc" or experiment.settings.get("importance", "none") != "none"


def is_easy(value: float, places: int = 1) -> bool:
    return abs(value - round(value, places)) < 1e-9


def _refuse_unsuitable(experiment: Experiment) -> None:
    name, settings = experiment.method.name, experiment.settings
    if experiment.agent:
        raise TdsimError(
            "A worksheet must state the rule, which is not known for your own agent. First choose one of tdsim's own "
            "methods as the Method."
        )
    if name == "policy-iteration":
        raise TdsimError(f"Policy iteration {_NEEDS_EQUATIONS}. Choose value iteration or policy evaluation.")
    if settings.get("batch"):
        raise TdsimError(f"Batch updating {_NEEDS_EQUATIONS}. Turn batch off.", ("batch",))
    if name == "q-learning" and experiment.learns_v:
        why = "needs the model to tell whether each action was greedy, which is too long for a worksheet"
        raise TdsimError(f"Q-learning on a table of V {why}. Learn Q, or choose SARSA or TD evaluation.", ("table",))


def _applies(experiment: Experiment, name: str) -> bool:
    return name == "discount" or name in experiment.settings


def _structure(experiment: Experiment) -> dict[str, Any]:
    """These decide which numbers there are."""
    settings = experiment.settings
    changes: dict[str, Any] = {"initial_value": 0, "initial_spread": 0, "in_place": False, "trajectories": 1000}
    changes |= {f"{name}_decay": "none" for name in ("alpha", "epsilon")}
    if experiment.method.name == "policy-evaluation":
        changes["table"] = "v"
    if settings.get("exploration", "epsilon-greedy") != "epsilon-greedy":
        changes["exploration"] = "epsilon-greedy"
    for name, most in (("n", _MOST_STEPS_AHEAD), ("planning", 1), ("replay", 1)):
        changes[name] = min(settings.get(name, 0), most)
    if settings.get("replay", 0) > 1 and settings["replay_order"] != "random":  # one would only repeat the step
        changes["replay"] = 2
    return changes


def _numbers(experiment: Experiment) -> dict[str, Any]:
    settings, discount, changes = experiment.settings, experiment.world.discount, dict[str, Any]()
    has_powers = experiment.method.waits_for_end or settings.get("n", 1) > 1 or settings.get("trace_decay", 0) > 0
    if discount != 1:
        changes["discount"] = 0.5 if has_powers else min(max(round(discount, 1), 0.1), 0.9) if discount else 0
    alpha = settings.get("alpha", 0.5)
    if alpha == SETTINGS["alpha"].word:  # N would not count the updates by a trace or by planning
        changes["alpha"] = 0.5 if settings.get("trace_decay") or settings.get("planning") else alpha
    elif not (alpha > 0 and (is_easy(alpha) or alpha == 0.25)):
        changes["alpha"] = 0.5
    if settings.get("trace_decay", 0) not in (0, 1):
        changes["trace_decay"] = 0.5
    if not is_easy(settings.get("policy_alpha", 0)):
        changes["policy_alpha"] = 0.1
    if not is_easy(settings.get("kappa", 0)):
        changes["kappa"] = 0.1
    if samples_by_importance(experiment):
        changes["epsilon"] = 1
    elif uses_epsilon(experiment):
        actions = int(experiment.mdp.choices.max())
        shared = (each for each in (settings["epsilon"], 0.2, 0.3, 0.4) if each and is_easy(each / actions, 2))
        changes["epsilon"] = next(shared, 0.2)
    return changes


def _written(value: object) -> str:
    return number(value, 6) if isinstance(value, float | int) else str(value)
