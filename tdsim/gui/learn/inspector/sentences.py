"""A step in sentences, as rich text."""

import math
from html import escape

from tdsim.engine.methods.importance import Weighting
from tdsim.engine.methods.planning import Bonus
from tdsim.engine.methods.tree_backup import Tree
from tdsim.gui.learn.inspector.equation import term
from tdsim.gui.views.grid.actor import stride_of
from tdsim.gui.views.layouts import state_layout
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.record import Step, Update
from tdsim.lab.wording import entry_name, number
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Mdp
from tdsim.worlds.outcomes import outcomes
from tdsim.worlds.world import World

_REASONS = {
    "greedy": "This is the greedy action.",
    "tie": "It drew this from the actions that tie for best.",
    "explored": "It was exploring.",
    "forced": "This action was chosen for the agent, by you or by the file.",
    "start": "This is an exploring start.",
    "policy": "It followed the given policy.",
    "sampled": "It drew this from the softmax of its preferences H.",
}
_LONGEST_NAME = 120


def state_in_words(world: World, state: int | None) -> str:
    """Where states have layers, the name is a link that brings its layer on show."""
    name, layout = world.name_of(state or 0), state_layout(world)
    name = escape(name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…")
    if isinstance(world, Grid):
        name = name.replace(" ", "&nbsp;", 1)
    if layout and len(layout.layers) > 1 and layout.place_of(state or 0):
        return f'“<a href="{state or 0}" style="text-decoration:none">{name}</a>”'
    return name if isinstance(world, Grid) else f"“{name}”"


def action_in_words(world: World, action: int | None) -> str:
    return escape(str(world.actions[action or 0])[:40])


def choice_in_words(world: World, step: Step) -> str:
    when = " It had made this choice for the previous update." if step.chosen_earlier else ""
    return f"In {state_in_words(world, step.state)} the agent chose <b>{action_in_words(world, step.action)}</b>.{when}"


def reason_in_words(world: World, step: Step) -> str:
    if step.overridden is not None:
        return f"You chose this action in place of {action_in_words(world, step.overridden)}."
    if step.reason == "own" and not step.chosen_earlier:
        greedy = step.values[step.action or 0] == max(value for value in step.values if not math.isnan(value))
        return "This is a greedy action." if greedy else "This is not a greedy action."
    if step.bonuses and step.reason == "explored":
        return "This action is not greedy, but it has the largest Q + bonus."
    if step.bonuses and step.reason in ("greedy", "tie"):
        return "This action has the largest Q + bonus."
    return _REASONS.get(step.reason, "")


def move_in_words(world: World, mdp: Mdp, step: Step) -> str:
    assert step.action is not None
    reached, words, stayed = step.next_state, "", step.next_state == step.state
    if isinstance(world, Grid) and step.outcome is not None:
        stride, meant = stride_of(world, step.outcome), world.move_set[step.action]
        reached, tile = stride.reached, world.tile_at(world.cell_of(stride.state))
        stayed = world.cell_of(reached) == world.cell_of(stride.state)
        if stride.made != meant and not tile.on_leave:
            words = f"It slipped, and the move was {stride.made.name} instead of {meant.name}. "
        if tile.wind != (0, 0):
            words += "The wind blew. "
    words += f"It {'stayed in' if stayed else 'reached'} {state_in_words(world, reached)}"
    if reached != step.next_state:
        words += f" and was sent to {state_in_words(world, step.next_state)}"
    words += "." if step.chance == 1 else f", with probability {number(100 * step.chance, 3)}%."
    if isinstance(world, Grid) and step.outcome is not None and _met_patrol(world, step):
        words += " It met a patrol."
    words += f" The reward was {term(number(step.reward), 'reward')}"
    noise, mean = (0, 0) if step.outcome is None else (mdp.noise[step.outcome], mdp.reward[step.outcome])
    words += f", drawn from {number(mean)} ± {number(noise)}." if noise else "."
    if step.terminated:
        words += " <b>The episode ended.</b>"
    return f"{words} <b>The step limit cut off the episode.</b>" if step.truncated else words


def _met_patrol(grid: Grid, step: Step) -> bool:
    if not grid.patrols or step.outcome is None:
        return False
    stride = stride_of(grid, step.outcome)
    listed = outcomes(grid, grid.cell_of(stride.state), grid.layers[grid.layer_of(stride.state)])
    alike = [each for each in listed[grid.actions[step.action or 0]] if each.next == grid.cell_of(stride.next_state)]
    return bool(alike) and all(each.caught for each in alike)


def subject_in_words(world: World, step: Step, update: Update | None) -> str:
    """Say which value is updated, unless it is that of the move."""
    if update is None or (update.state == step.state and update.action in (None, step.action)):
        return ""
    return f"This update is for {entry_name(world, update.state, update.action)[:200]}."


def remark_in_words(snapshot: Snapshot, step: Step, update: Update | None) -> str:
    method, settings = snapshot.experiment.method, snapshot.experiment.settings
    if not method.abilities.can_be_steered:
        return "" if update else "No value changed." if step.code else "Your script made no update after this step."
    if snapshot.experiment.agent:
        called = (step.state, step.action, number(step.reward), step.next_state, step.terminated, step.truncated)
        names = "state", "action", "reward", "next_state", "terminated", "truncated"
        given = [f"{name}={value}" for name, value in zip(names, called, strict=True)]
        if snapshot.experiment.agent.chooses_first:
            given.append(f"next_action={step.next_action or 0}")
        return f"{'' if update else 'No value changed. '}Your learn method was given {', '.join(given)}."
    if update is None and snapshot.contents.waiting:
        awaited = "the episode to stop" if method.waits_for_end else "more rewards"
        return f"There is no update yet. The learner waits for {awaited}."
    if update is None and settings.get("batch") and not (step.terminated or step.truncated):
        return "There is no update yet. The step is counted, and the table is solved when the episode stops."
    if update is None and settings.get("batch") and not method.waits_for_end:
        return "There is no update. γ is 1 and the counted steps never end an episode, so they give no values yet."
    if update is None and settings.get("importance") == "weighted":
        return "There is no update. The policy would not have taken one of these actions, so ρ is 0."
    if update is None and snapshot.learns_v:
        return "There is no update, because a step that is not greedy tells nothing about the greedy policy's V."
    if update is None:
        return "There is no update in this step."
    if update.kind == "path" and step.truncated and method.waits_for_end:
        return "The episode was cut off, so this return is not complete. Its last term is an estimate."
    if update.other is not None:
        return f"The picture shows the mean of the two tables, which is {number(update.as_shown(update.new))}."
    if isinstance(update.detail, Weighting) and not update.detail.ratio:
        return "The policy would not have taken one of the actions, so ρ is 0. The return still counts, as 0."
    if isinstance(update.detail, Tree) and (levels := update.detail.levels):
        is_cut = len(levels) < update.detail.steps and not levels[-1].probability
        return "A later action is not greedy, so its probability is 0, and the return stops there." if is_cut else ""
    if isinstance(update.detail, Bonus) and not update.detail.tried:
        return "This is a planning update of an action that was never tried. It is taken to stay put, with reward 0."
    if update.kind == "sweep":
        used = "All use the table from before the sweep."
        if settings.get("in_place"):
            used = "The states before this one already have their new values."
        return f"Each term is a probability times the value of a next state. {used}"
    if update.kind == "batch":
        return "The probabilities and rewards are counted over all the episodes. All the values are solved together."
    if update.kind == "plan" and settings["model"] == "latest":
        return "This is a planning update. It assumes that the action always has its latest outcome."
    if update.kind == "plan":
        return "This is a planning update. Its probabilities and its mean reward are estimated from the steps so far."
    return (
        "A cut-off does not make the next state terminal, so its value is still used."
        if step.truncated and update.kind != "replay"
        else ""
    )
