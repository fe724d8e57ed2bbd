"""The record of one step, as the loop itself reported it. Nothing here is worked out a second time."""

from dataclasses import dataclass

import numpy as np

from tdsim.engine.agent import NO_ACTION, NO_STATE, Agent, Target, Transition

REASONS = ("greedy", "tie", "explored", "forced")


@dataclass(frozen=True)
class Update:
    """`new = old + alpha * (target - old)`, where `target = reward + weight * bootstrap`."""

    state: int
    action: int
    old: float
    target: float
    alpha: float
    new: float
    reward: float
    weight: float
    bootstrap: float
    bootstrap_state: int | None  # None where the episode ended
    bootstrap_actions: tuple[int, ...]  # the entries there that it was read from


@dataclass(frozen=True)
class Step:
    number: int  # the run's count of steps once this one was made
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int | None  # if it was chosen before the update
    terminated: bool
    truncated: bool
    updates: tuple[Update, ...]
    reason: str  # one of REASONS
    chosen_earlier: bool  # the action was chosen in the step before, ahead of that step's update
    values: tuple[float, ...]  # of each action as the step began
    chances: tuple[float, ...]  # that exploration gave each action then
    outcome: int  # its number in the MDP
    chance: float  # of that outcome


class Recorder:
    """A witness of one interpreted step."""

    def __init__(self) -> None:
        self._updates: list[Update] = []

    def see_choice(self, agent: Agent, state: int, action: int, why: int) -> None:
        self._reason = REASONS[why]
        self._values = np.where(np.isfinite(agent.q[state]), agent.q[state], np.nan)
        self._chances = np.empty(len(self._values))
        agent.explorer.weigh(agent, state, self._chances)

    def see_move(self, outcome: int, step: Transition) -> None:
        self._outcome, self._move = outcome, step

    def see_update(
        self, agent: Agent, state: int, action: int, target: Target, alpha: float, new: float
    ) -> None:
        reward, weight, bootstrap = float(target.reward), float(target.weight), float(target.bootstrap)
        ended = target.state == NO_STATE
        self._updates.append(
            Update(
                state=int(state),
                action=int(action),
                old=float(agent.q[state, action]),
                target=reward + weight * bootstrap,
                alpha=float(alpha),
                new=float(new),
                reward=reward,
                weight=weight,
                bootstrap=bootstrap,
                bootstrap_state=None if ended else int(target.state),
                bootstrap_actions=() if ended else agent.rule.list_sources(agent, target),
            )
        )

    def step(self, agent: Agent, number: int, chosen_earlier: bool) -> Step:
        move = self._move
        return Step(
            number=number,
            state=move.state,
            action=move.action,
            reward=float(move.reward),
            next_state=move.next_state,
            next_action=None if move.terminated or move.next_action == NO_ACTION else move.next_action,
            terminated=bool(move.terminated),
            truncated=bool(move.truncated),
            updates=tuple(self._updates),
            reason=self._reason,
            chosen_earlier=chosen_earlier,
            values=tuple(self._values.tolist()),
            chances=tuple(self._chances.tolist()),
            outcome=self._outcome,
            chance=float(agent.mdp.chance[self._outcome]),
        )
