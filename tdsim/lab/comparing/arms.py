"""From a plan to the experiment of each arm."""

import dataclasses
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from types import GeneratorType
from typing import Any, NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.lab.experiment.experiment import Experiment, changed_settings, required
from tdsim.lab.experiment.plan import KEY, ListedArm, Plan
from tdsim.lab.settings.declarations import SETTINGS
from tdsim.lab.settings.methods import method_in
from tdsim.lab.settings.resolving import resolve
from tdsim.lab.user_agent.agent import UserAgent
from tdsim.lab.user_agent.loading import load_agent
from tdsim.worlds.checks import Key
from tdsim.worlds.families.catalogue import PARAMETERS, why_not_a_parameter
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Ints


class Variant(NamedTuple):
    label: str
    settings: dict[str, Any]  # those of the plan that it uses
    experiment: Experiment


def plan_for(experiment: Experiment, apart: bool = False, **asked: Any) -> Plan:
    """The experiment's own plan, changed by the arguments that are not None. With `vary` or `arms`, a new plan.

    A plan with panels is always kept, so that it is still the same figure. `vary` then adds to its sweep.
    The agents that are asked for are loaded: if `apart`, in child processes.
    """
    asked = {name: _loaded(value, apart) for name, value in asked.items() if value is not None}
    own = required(experiment).comparison
    is_figure = bool(own.get("panels"))
    if is_figure and isinstance(asked.get("vary"), Mapping):
        asked["vary"] = {**own.get("vary", {}), **asked["vary"]}
    table = ({} if asked.keys() & {"vary", "arms"} and not is_figure else dict(own)) | asked
    table["own"] = (*table.get("own", ()), *(experiment.agent.defaults if experiment.agent else ()))
    return Plan(**table)


def _loaded(asked: Any, apart: bool) -> Any:
    """Load the agents that are named in a list of arms, or in a table of varied settings."""
    if isinstance(asked, list | tuple | GeneratorType):
        return [_loaded(arm, apart) if isinstance(arm, Mapping) else arm for arm in asked]
    if not isinstance(asked, Mapping) or "agent" not in asked:
        return asked
    if isinstance(given := asked["agent"], list | tuple):
        return {**asked, "agent": [load_agent(each, apart) for each in given]}
    return {**asked, "agent": load_agent(given, apart)}


def with_plan(experiment: Experiment, plan: Plan) -> Experiment:
    """A copy that is saved with this comparison, and reruns it identically."""
    in_use = {name: value for name, value in experiment._given.items() if name in experiment.settings}
    with suppress(TdsimError):  # a plan that cannot be run yet is kept as it is
        if in_use != experiment._given and not experiment.agent:
            plan = plan_to_repeat(experiment, plan, dataclasses.replace(experiment, _given=in_use))
    return dataclasses.replace(experiment, comparison=plan.as_table())


def with_settings_applied(experiment: Experiment, plan: Plan) -> tuple[Experiment, Plan]:
    """The same comparison, with the plan's own `settings` moved into the experiment."""
    if not plan.settings:
        return experiment, plan
    changed = applied(experiment.for_every_method(plan.settings), plan.settings)[0]
    return changed, dataclasses.replace(plan, settings={})


def changes_between(old: Experiment, new: Experiment) -> dict[str, Any]:
    """What `old.replace` must be given, to have the method and the settings of `new`."""
    changes: dict[str, Any] = {}
    if new.agent and new.agent != old.agent:
        changes["agent"] = new.agent
    elif old.method.name != new.method.name:
        changes["method"] = new.method.name
    if old.world.discount != new.world.discount:
        changes["discount"] = new.world.discount

    def so_far() -> Experiment:
        """Until all are made, the changes may contradict what `old` has kept for other methods."""
        if old.agent or new.agent:
            return old.replace(**changes)
        return old._replace_unchecked(dict(changes))[0]

    while more := changed_settings(so_far(), new):  # a change can move the defaults of others
        changes |= more
    return changes


def with_plan_following(old: Experiment, new: Experiment) -> Experiment:
    """`new`, whose plan no longer has values of its own for the settings that have been changed since `old`."""
    own = new.comparison.get("settings")
    if not own or own != old.comparison.get("settings") or not new.abilities.can_be_steered:  # scripts are not compared
        return new
    changed = set(changed_settings(old, new))
    if old.world.discount != new.world.discount:
        changed.add("discount")
    if old.agent != new.agent or old.method.name != new.method.name:
        changed = {"method", "agent"}
    kept = without(own, changed)
    try:
        applied(new, kept)
    except TdsimError:  # they contradict the new settings
        kept = {}
    return dataclasses.replace(new, comparison=dataclasses.replace(plan_for(new), settings=kept).as_table())


def plan_to_repeat(experiment: Experiment, plan: Plan, substitute: Experiment) -> Plan:
    """A plan that gives the same arms from `substitute`.

    An arm can use settings that the experiment holds but does not use, and a saved file lacks those. In that case
    each arm is written out in full.
    """
    wanted, got = (variants_of(each, plan)[0] for each in (experiment, substitute))
    if [each.experiment.settings for each in wanted] == [each.experiment.settings for each in got]:
        return plan
    arms = [{"label": each.label, **arm_of(each.experiment), **each.settings} for each in wanted]
    return dataclasses.replace(plan, arms=arms, vary={})


def arm_of(experiment: Experiment) -> dict[str, Any]:
    """An experiment's settings as an arm, which keeps them when they change. It follows the world's rules."""
    return without(experiment.adjustable, {"seed", "episodes"})


def agents_in(experiment: Experiment) -> list[UserAgent]:
    """The user's agents in the experiment and in its arms."""
    tables = experiment.comparison.get("settings", {}), *experiment.comparison.get("arms", ())
    return list(filter(None, [experiment.agent, *(table.get("agent") for table in tables)]))


def with_reloaded(experiment: Experiment, agent: UserAgent) -> Experiment:
    """Its arms that hold an earlier version of the agent's file now hold this one."""

    def renewed(arm: dict[str, Any]) -> dict[str, Any]:
        if (old := arm.get("agent")) is None or old.source.path != agent.source.path:
            return arm
        return without(arm, old.defaults.keys() - agent.defaults.keys()) | {"agent": agent.keeping(old.chosen)}

    if not (arms := experiment.comparison.get("arms")):
        return experiment
    return dataclasses.replace(experiment, comparison={**experiment.comparison, "arms": list(map(renewed, arms))})


def variants_of(experiment: Experiment, plan: Plan) -> tuple[list[Variant], Ints]:
    """The arms, and which of them stands at each place of `plan.shape`.

    One that cannot use a varied setting is run once, and stands at each of that setting's values.
    """
    experiment, plan = with_settings_applied(experiment, plan)
    arms, places = plan.listed_arms, np.empty(plan.shape, np.int64)
    made: list[tuple[int, dict[str, Any], Experiment]] = []
    numbers: dict[tuple[int, ...], int] = {}
    refusals: dict[Key, str] = {}
    for place in np.ndindex(plan.shape):
        own = without(arms[place[0]].settings, {"label"})
        chosen = {name: values[at] for (name, values), at in zip(plan.vary.items(), place[1:], strict=True)}
        changed, unusable = applied(experiment, own | chosen)
        for name in own | chosen:
            key: Key = ("vary", name) if name in chosen else ("arms", str(arms[place[0]].place), name)
            unused = name in unusable and (name in chosen or name in applied(experiment, own)[1])
            refusals[key] = refusals.get(key, unusable[name]) if unused else ""
        same = (place[0], *(-1 if name in unusable else at for name, at in zip(chosen, place[1:], strict=True)))
        places[place] = numbers.setdefault(same, len(made))
        if places[place] == len(made):
            made.append((place[0], without(own | chosen, unusable), changed))
    for at_fault, refusal in refusals.items():
        if refusal:
            raise TdsimError(refusal, (*KEY, *at_fault))
    labels = labels_for([labelled(arms[arm]) for arm, _, _ in made], [used for _, used, _ in made], plan, experiment)
    return [Variant(label, used, changed) for label, (_, used, changed) in zip(labels, made, strict=True)], places


def labelled(arm: ListedArm) -> dict[str, Any]:
    """The value that an arm sweeps is added to its label."""
    if not (arm.swept and (label := arm.settings.get("label"))):
        return arm.settings
    return {"label": f"{label}, {_worded(arm.swept, arm.settings[arm.swept])}"}


def cache_key(experiment: Experiment, plan: Plan) -> object:
    """All that the runs of a comparison depend on. A setting that every arm has its own value of is left out."""
    unused = {*plan.vary, "episodes"} if plan.steps else set(plan.vary)
    learners = [{name: each} for name in ("method", "agent") for each in plan.vary.get(name, ())] or [{}]
    try:
        base = with_settings_applied(experiment, plan)[0]
        arms = {arm.place: without(arm.settings, {"label"}) for arm in plan.listed_arms}.values()
        made = [applied(base, arm | each)[0] for arm in arms for each in learners]
    except TdsimError:  # it cannot be run
        made = [experiment]
    settings = [(each.world, without(each.adjustable, unused)) for each in made]  # the plan may set the discount
    taken = plan.points, plan.spacing, plan.state, plan.action, plan.after
    return experiment.world, experiment.changes, plan.seeds, plan.steps, plan.arms, plan.vary, settings, taken


def measures_taken(plan: Plan) -> tuple[str, ...]:
    """Return and length cost nothing, so they are always taken."""
    drawn = (panel["measure"] for panel in plan.panels if "measure" in panel)
    return tuple(dict.fromkeys(["return", "length", *plan.measures, *drawn]))


def without(settings: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}


def labels_for(
    arms: Sequence[Mapping[str, Any]], settings: Sequence[Mapping[str, Any]], plan: Plan, experiment: Experiment
) -> list[str]:
    """Each label names the settings in which its arm differs. A given label replaces those that the arm sets."""
    usual = {name: each.default for name, each in SETTINGS.items()}
    for agent in filter(None, (used.get("agent") for used in settings)):
        usual = {**agent.defaults, **usual}
    settings = [_with_method_titled(used, experiment) for used in settings]
    shared = {name for name, value in settings[0].items() if all(other.get(name) == value for other in settings)}
    unusual = {name for used in settings for name, value in used.items() if name in usual and value != usual[name]}
    shared |= usual.keys() - plan.vary.keys() - unusual
    labels, seen = [], Counter[str]()
    for arm, used in zip(arms, settings, strict=True):
        named = (name for name in used if name not in shared and (name in plan.vary or not arm.get("label")))
        words = [arm.get("label", ""), *(_worded(name, used[name]) for name in named)]
        label = ", ".join(filter(None, words)) or used["method"]
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def _with_method_titled(used: Mapping[str, Any], experiment: Experiment) -> dict[str, Any]:
    named = method_in(experiment.world, used["method"]) if "method" in used else experiment.method
    method = used.get("agent") or named
    return {"method": method.title, **without(used, {"method", "agent"})}


def as_typed(value: object) -> str:
    """A setting's value as it is written after a flag."""
    if isinstance(value, UserAgent):
        return value.source.path or value.title
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower()


def _worded(name: str, value: Any) -> str:
    if name == "method":
        return str(value)
    return f"{name} = {f'{value:g}' if isinstance(value, float) else as_typed(value)}"


def applied(experiment: Experiment, settings: Mapping[str, Any]) -> tuple[Experiment, dict[str, str]]:
    """The experiment with those of the settings that it can use, and why it cannot use the others."""
    changes, refused = dict(settings), {}
    if "slip" in changes:
        world, slip = experiment.world, changes.pop("slip")
        if not isinstance(world, Grid):
            refused["slip"] = "slip cannot be used with a table of transitions. It is for a grid."
        elif world.slip_weights is not None:
            refused["slip"] = "slip cannot be used with slip_weights, which take its place. Remove them from the world."
        else:
            experiment = experiment.with_world(dataclasses.replace(world, slip=slip))
    agent = changes.get("agent", None if "method" in changes else experiment.agent)
    for name in changes.keys() - {"agent", "method", "discount"}:
        if name in PARAMETERS and not (agent and name in agent.defaults):
            if why := why_not_a_parameter(experiment.world, name):
                del changes[name]
                refused[name] = why
            continue
        unknown = f"{name} is not a setting of any built-in method." if name not in SETTINGS else ""
        if why := agent.why_unusable(name) if agent else unknown:
            del changes[name]
            refused[name] = why
    while True:
        try:
            return experiment.replace(**changes), refused
        except TdsimError as error:
            name = error.key[-1]
            if agent:
                raise TdsimError(str(error), KEY) from None
            in_force = experiment.replace(method=changes.get("method", experiment.method.name)).settings
            asked = {**in_force, **without(changes, PARAMETERS)}
            if name not in changes or name not in resolve(asked, experiment.world).unusable:
                raise TdsimError(str(error), KEY) from None
            del changes[name]
            refused[name] = str(error)
