"""The one step loop. A single explained step and a billion unwatched ones both go through `advance`."""

from typing import NamedTuple

import numpy as np

from tdsim.engine.agent import (
    ACTION,
    EPISODES,
    FORCED,
    LARGEST,
    LENGTH,
    NO_ACTION,
    OVERFLOWED,
    STATE,
    STEPS,
    WHY,
    Agent,
    Transition,
)
from tdsim.engine.explore import pick
from tdsim.engine.parts import part
from tdsim.worlds.mdp import SLOT, SLOT_BITS, Floats, Indices, Mdp

NO_LIMIT = 2**62
TRAIL = 32  # a power of two

# The figures kept of each episode.
RETURN, DURATION, CUT_OFF = FIGURES = range(3)


class Log(NamedTuple):
    """What the loop writes down."""

    earned: Floats  # (1,): the return of the episode so far
    episodes: Floats  # (figures, room): those that ended since the caller last drained it
    trail: Indices  # the outcome of step k is at k % TRAIL


class Orders(NamedTuple):
    """The loop returns when the count of steps or of episodes gets to its stop, or when the log is full."""

    stop_steps: int
    stop_episodes: int
    drained: int  # the number of the episode that belongs first in the log
    max_steps: int
    next_action: int  # forced on the agent, unless NO_ACTION


@part
def draw_start(mdp: Mdp, rng: np.random.Generator) -> int:
    return int(mdp.starts[pick(rng.random(), len(mdp.starts)) if len(mdp.starts) > 1 else 0])


@part
def draw_outcome(mdp: Mdp, rng: np.random.Generator, state: int, action: int) -> int:
    pair = state * mdp.offered.shape[1] + action
    first, last = int(mdp.first[pair]), int(mdp.first[pair + 1]) - 1
    if first == last:
        return first
    # The high bits of one draw pick a slot and the low bits a side of it. Whole numbers are quicker here,
    # and so is an index in place of an `if`, which the processor would often guess wrong.
    draw = int(rng.random() * SLOT) * (last - first + 1)
    slot = int(mdp.lottery[pair]) + (draw >> SLOT_BITS)
    return first + int(mdp.winner[slot, int(draw & (SLOT - 1) >= mdp.divide[slot])])


@part
def advance(agent: Agent, log: Log, orders: Orders) -> None:
    """Act, observe and learn, for as long as the orders allow."""
    mdp, cursor = agent.mdp, agent.cursor
    state, action, why, length = (
        int(cursor[STATE]),
        int(cursor[ACTION]),
        int(cursor[WHY]),
        int(cursor[LENGTH]),
    )
    steps, episodes, earned = int(cursor[STEPS]), int(cursor[EPISODES]), log.earned[0]
    stop_episodes = min(orders.stop_episodes, orders.drained + log.episodes.shape[1])

    while steps < orders.stop_steps and episodes < stop_episodes and not cursor[OVERFLOWED]:
        if action == NO_ACTION:
            action, why = agent.explorer.choose(agent, state)
        agent.witness.see_choice(agent, state, action, why)
        agent.visits[state, action] += 1

        outcome = draw_outcome(mdp, agent.rng, state, action)
        reward, next_state, terminated = mdp.reward[outcome], int(mdp.next_state[outcome]), mdp.ends[outcome]
        if mdp.noise[outcome] > 0:
            reward += mdp.noise[outcome] * agent.rng.standard_normal()
        log.trail[steps & (TRAIL - 1)] = outcome
        earned += reward
        length += 1
        truncated = length >= orders.max_steps and not terminated

        next_action, why = orders.next_action, FORCED
        if agent.rule.chooses_first() and next_action == NO_ACTION and not terminated:
            next_action, why = agent.explorer.choose(agent, next_state)
        step = Transition(state, action, reward, next_state, next_action, terminated, truncated)
        agent.witness.see_move(outcome, step)
        agent.learner.learn(agent, step)

        state, action = next_state, next_action
        steps += 1
        cursor[STEPS] = steps
        if terminated or truncated:
            if not abs(earned) <= LARGEST:
                cursor[OVERFLOWED] = 1
                break
            log.episodes[RETURN, episodes - orders.drained] = earned
            log.episodes[DURATION, episodes - orders.drained] = length
            log.episodes[CUT_OFF, episodes - orders.drained] = 1.0 if truncated else 0.0
            episodes += 1
            cursor[EPISODES] = episodes
            state, action, length, earned = draw_start(mdp, agent.rng), NO_ACTION, 0, 0.0

    cursor[STATE], cursor[ACTION], cursor[WHY], cursor[LENGTH] = state, action, why, length
    log.earned[0] = earned
