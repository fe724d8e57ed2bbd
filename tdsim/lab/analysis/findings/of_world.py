"""Findings that follow from the world and the step limit, before any step is made."""

from collections.abc import Iterator

import numpy as np

from tdsim.exact import reach
from tdsim.lab.analysis.findings.case import Finding, listed
from tdsim.lab.analysis.findings.survey import Survey
from tdsim.lab.solutions.policies import followed, given_policy
from tdsim.lab.wording import counted
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Flags


def of_world(survey: Survey) -> list[Finding]:
    """The first fault, since it tends to bring the others with it."""
    return next(([found] for look in (_out_of_reach, _endless, _better_than_goal) for found in look(survey)), [])


def _out_of_reach(survey: Survey) -> Iterator[Finding]:
    world, goals = survey.world, survey.goals
    if goals.any() and np.isinf(survey.distance):
        cure = "Open a way through the walls, or move the goal." if isinstance(world, Grid) else "Add a row that does."
        text = f"No path leads from the start to {survey.named(goals)}. {cure}"
        yield Finding("unreachable", "The goal can't be reached", text, listed(goals))
    elif goals.any() and 0 < survey.limit < survey.distance:
        text = (
            f"The nearest goal is {counted(int(survey.distance), 'step')} away, and an episode is cut off after "
            f"{survey.limit:,}. Raise the step limit well above that distance."
        )
        yield Finding("too-far", "The goal can't be reached in time", text, listed(goals), "max_steps")
    elif isinstance(world, Grid) and not goals.any():
        # A grid that pays as it goes needs no end, unless its steps cost so as to hurry the agent to one.
        goes_round = world.step_reward >= 0 or any(tile.goto is not None for tile in world.tiles_in_use())
        if not (survey.can_pay and goes_round):
            text = "No cell ends the episode well, so the agent has nowhere to head for. Put a G on the map."
            yield Finding("no-goal", "There is no goal", text)


def _endless(survey: Survey) -> Iterator[Finding]:
    mdp, experiment = survey.mdp, survey.evaluator.experiment
    if mdp.discount < 1:
        return
    policy = given_policy(experiment)
    actions = None if policy is None else followed(experiment, policy) > 0
    trapped = reach.some(survey.evaluator.counted) & ~reach.can_end(mdp, actions)
    if trapped.any() and (trapped := trapped & np.isnan(survey.evaluator.reference.v)).any():
        way, cure = ("No way", "give them a way out") if policy is None else ("No path of this policy", "change it")
        text = f"{way} leads to an end from {survey.named(trapped)}, so at γ = 1 there is no value to learn. "
        yield Finding("endless", "Some episodes can't end", f"{text}Lower γ, or {cure}.", listed(trapped), "discount")


def _better_than_goal(survey: Survey) -> Iterator[Finding]:
    """The agent is right to shun the goal: the rewards say something else than their author meant."""
    evaluator, mdp, world = survey.evaluator, survey.mdp, survey.world
    if evaluator.experiment.method.aim == "evaluation" or not survey.goals.any():
        return
    paying, pits = survey.paying_loops(), survey.possible & mdp.ends & ~survey.scoring
    costly = survey.possible & ~mdp.ends & (mdp.reward < 0)
    if not paying.any() and not (isinstance(world, Grid) and pits.any() and costly.any()):
        return
    if np.isnan(evaluator.best.start_value):
        if paying.any():
            yield _farmed(survey, paying, "At γ = 1 going round through {} earns without bound.")
    elif (chance := survey.chance_of_goal(survey.evaluator.optimal)) < 0.5:
        if (paying := survey.paying_loops(evaluator.optimal)).any() and _is_prize(survey):
            yield _farmed(survey, paying, "The best policy keeps coming back to {}, which pays each time.")
        elif chance < 0.02 and isinstance(world, Grid):
            taken = (evaluator.optimal & reach.reachable(mdp, evaluator.optimal)[:, None]).ravel()[reach.pairs_of(mdp)]
            if (ends := survey.entered(pits & taken)).any():
                text = (
                    f"The way to the goal costs more than ending at {survey.named(ends)}, so the best policy goes "
                    "there. Make that end cost more, the goal pay more, or the steps cost less."
                )
                yield Finding("giving-up", "Giving up pays more than the goal", text, listed(ends), "step_reward")


def _is_prize(survey: Survey) -> bool:
    """In a table, an end that pays nothing may well be one to avoid."""
    return isinstance(survey.world, Grid) or bool((survey.mdp.reward[survey.scoring] > 0).any())


def _farmed(survey: Survey, paying: Flags, how: str) -> Finding:
    world, title, states = survey.world, "A reward loop pays more than the goal", survey.entered(paying)
    for rule in ("step_reward", "bump_reward") if isinstance(world, Grid) else ():
        if (getattr(world, rule) or 0) > 0:
            text = f"Each {rule.removesuffix('_reward')} pays, so it is best never to finish. Set {rule} to 0 or less."
            return Finding("reward-loop", title, text, setting=rule)
    cure = "Make that reward smaller than the cost of going round, or make it end the episode."
    return Finding("reward-loop", title, f"{how.format(survey.named(states))} {cure}", listed(states))
