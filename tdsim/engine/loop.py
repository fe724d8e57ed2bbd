"""The one step loop. A single explained step and a billion unwatched ones both go through `advance`."""

from typing import NamedTuple

import numpy as np

from tdsim.engine.agent import (
    ACTION,
    EPISODES,
    FORCED,
    HALTED,
    LARGEST,
    LAST_LENGTH,
    LENGTH,
    NO_ACTION,
    OVERFLOWED,
    REASON,
    START,
    STATE,
    STEP,
    STEPS,
    Agent,
    Transition,
)
from tdsim.engine.compiling.parts import part, whole
from tdsim.engine.policies.greedy import pick
from tdsim.worlds.mdp import SLOT, SLOT_BITS, Floats, Indices, Mdp

NO_LIMIT = 2**62
TRAIL = 32  # a power of two

# The figures kept of each episode.
RETURN, DURATION, CUT_OFF, DISCOUNTED = FIGURES = range(4)


class Log(NamedTuple):
    """What the loop writes down."""

    earned: Floats  # the episode's return so far, the same discounted, and the discount of its next reward
    episodes: Floats  # (figures, room): those that ended since the caller last drained it
    trail: Indices  # the outcome of step k is at k % TRAIL


class LoopRequest(NamedTuple):
    """The loop returns when the count of steps or of episodes gets to its stop, or when the log is full."""

    stop_steps: int
    stop_episodes: int
    drained: int  # the number of the episode that belongs first in the log
    max_steps: int
    next_action: int  # forced on the agent, unless NO_ACTION


@part
def draw_start(agent: Agent) -> tuple[int, int]:
    """The state that an episode begins in and, with exploring starts, its first action."""
    starts, openings = agent.mdp.starts, agent.openings
    if len(openings):
        pair, actions = whole(openings[pick(agent.rng.random(), len(openings))]), agent.visits.shape[1]
        # V is to be the value of the policy, so the policy must choose.
        return pair // actions, pair % actions if agent.values.shape[1] == actions else NO_ACTION
    return whole(starts[pick(agent.rng.random(), len(starts)) if len(starts) > 1 else 0]), NO_ACTION


@part
def draw_outcome(mdp: Mdp, rng: np.random.Generator, state: int, action: int) -> int:
    pair = state * mdp.offered.shape[1] + action
    first, last = whole(mdp.first[pair]), whole(mdp.first[pair + 1]) - 1
    if first == last:
        return first
    # The high bits of one draw pick a slot and the low bits a side of it. Whole numbers are quicker here,
    # and so is an index in place of an `if`, which the processor would often guess wrong.
    draw = int(rng.random() * SLOT) * (last - first + 1)
    slot = whole(mdp.lottery[pair]) + (draw >> SLOT_BITS)
    return first + whole(mdp.winner[slot, int(draw & (SLOT - 1) >= mdp.divide[slot])])


@part
def advance(agent: Agent, log: Log, request: LoopRequest) -> None:
    """Act, observe and learn, for as long as the orders allow."""
    mdp, cursor = agent.mdp, agent.cursor
    state, action, why, length = (int(cursor[STATE]), int(cursor[ACTION]), int(cursor[REASON]), int(cursor[LENGTH]))
    steps, episodes = int(cursor[STEPS]), int(cursor[EPISODES])
    earned, discounted, weight = log.earned[0], log.earned[1], log.earned[2]
    stop_episodes = min(request.stop_episodes, request.drained + log.episodes.shape[1])

    while steps < request.stop_steps and episodes < stop_episodes and not cursor[HALTED]:
        if action == NO_ACTION:
            action, why = agent.explorer.choose(agent, state)
        agent.observer.on_choice(agent, state, action, why)
        agent.visits[state, action] += 1

        outcome = draw_outcome(mdp, agent.rng, state, action)
        reward, next_state, terminated = (mdp.reward[outcome], whole(mdp.next_state[outcome]), mdp.ends[outcome])
        if mdp.noise[outcome] > 0:
            reward += mdp.noise[outcome] * agent.rng.standard_normal()
        log.trail[steps & (TRAIL - 1)] = outcome
        earned += reward
        discounted += weight * reward
        weight = weight * mdp.discount if weight > 1e-280 else 0.0  # still smaller numbers are slow
        length += 1
        truncated = length >= request.max_steps and not terminated

        next_action, why = request.next_action, FORCED
        if agent.rule.chooses_first() and next_action == NO_ACTION and not terminated:
            next_action, why = agent.explorer.choose(agent, next_state)
        step = Transition(state, action, reward, next_state, next_action, terminated, truncated, STEP)
        agent.observer.on_transition(agent, outcome, step)
        agent.learner.learn(agent, step)

        state, action = next_state, next_action
        steps += 1
        cursor[STEPS] = steps
        if terminated or truncated:
            if not abs(earned) <= LARGEST:
                cursor[HALTED] |= OVERFLOWED
                break
            log.episodes[RETURN, episodes - request.drained] = earned
            log.episodes[DISCOUNTED, episodes - request.drained] = discounted
            log.episodes[DURATION, episodes - request.drained] = length
            log.episodes[CUT_OFF, episodes - request.drained] = 1.0 if truncated else 0.0
            episodes += 1
            cursor[EPISODES], cursor[LAST_LENGTH] = episodes, length
            state, action = draw_start(agent)
            why, length, earned, discounted, weight = START, 0, 0.0, 0.0, 1.0

    cursor[STATE], cursor[ACTION], cursor[REASON], cursor[LENGTH] = state, action, why, length
    log.earned[0], log.earned[1], log.earned[2] = earned, discounted, weight
