"""Any world as a Gymnasium environment."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tdsim.errors import TdsimError
from tdsim.files.gym_worlds import Entry, gymnasium, outcomes_of, start_distribution, transitions_of
from tdsim.lab.experiment.changes import CLOCKS
from tdsim.lab.experiment.experiment import Experiment
from tdsim.worlds import checks
from tdsim.worlds.grid import Grid

gym = gymnasium()
Draw = Callable[[int], NDArray[np.uint8]]  # the world with the agent in a state


class WorldEnv(gym.Env):  # type: ignore[name-defined]
    """An action that a state does not offer acts as the first that it does, so the best values stay the same.

    `info["action_mask"]` says which are on offer. The experiment's changes of the world and of `max_steps` are made,
    by the steps and the episodes since the environment was created.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 4}

    def __init__(
        self, experiment: Experiment, frames: Callable[[Experiment], Draw], render_mode: str | None = None
    ) -> None:
        if render_mode is not None:
            checks.choice(("render_mode",), render_mode, self.metadata["render_modes"])
        self._frames, self.render_mode = frames, render_mode
        self._adopt(experiment := experiment.afresh())
        experiment.check_changes()
        self._state: int | None = None
        self._steps, self._counts = 0, dict.fromkeys(CLOCKS, 0)  # the first is of the episode under way
        self._is_over = True  # whether that episode has been counted
        self._waiting = [change for change in experiment.changes if change.world or "max_steps" in change.settings]
        self._make_changes()
        states, actions = self._available.shape
        self.observation_space, self.action_space = gym.spaces.Discrete(states), gym.spaces.Discrete(actions)
        # `gymnasium.make` adds the limit as a wrapper, so that `max_episode_steps` can raise it as well as lower it.
        unlimited = partial(WorldEnv, experiment.replace(max_steps=0) if self._limit else experiment, frames)
        vars(unlimited)["metadata"] = self.metadata
        self.spec = gym.envs.registration.EnvSpec(
            "tdsim/World-v0", unlimited, max_episode_steps=self._limit or None, kwargs={"render_mode": render_mode}
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._counts["episode"] += bool(self._steps) and not self._is_over
        self._make_changes()
        self._state, self._steps, self._is_over = self._draw_start(), 0, False
        self._show()
        return self._state, self._info(self._state)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gym.error.ResetNeeded("Call reset before step.")
        if not 0 <= action < self.action_space.n or action != int(action):
            raise TdsimError(f"An action is a whole number from 0 to {self.action_space.n - 1}, not {action!r}.")
        mdp, outcomes = self._mdp, outcomes_of(self._mdp, self._state, int(action))
        reward, ends = 0.0, True
        if outcomes:
            bounds = mdp.probability[outcomes][:-1].cumsum()
            k = outcomes[int(bounds.searchsorted(self.np_random.random(), side="right"))]
            reward = float(self.np_random.normal(mdp.reward[k], mdp.noise[k]))
            self._state, ends = int(mdp.next_state[k]), bool(mdp.ends[k])
        self._steps += 1
        truncated = 0 < self._limit <= self._steps - ends  # a loop that goes on after the end is cut off too
        if self._waiting:
            self._counts["step"] += 1
            self._counts["episode"] += (ends or truncated) and not self._is_over
            self._is_over |= ends or truncated
            self._make_changes()
            if not (self._is_over or self._mdp.choices[self._state]):  # a wall now stands where the agent was
                self._state = self._draw_start()
        self._show()
        return self._state, reward, ends, truncated, self._info(self._state)

    def render(self) -> NDArray[np.uint8] | str | None:
        if self.render_mode in (None, "human"):  # for a person, each step has already been printed
            return None
        if self._state is None:
            raise gym.error.ResetNeeded("Call reset before render.")
        return self._draw(self._state) if self.render_mode == "rgb_array" else self._text(self._state)

    @cached_property
    def P(self) -> dict[int, dict[int, list[Entry]]]:
        return transitions_of(self._mdp)

    @cached_property
    def _draw(self) -> Draw:
        return self._frames(self.experiment)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_draw"}

    def _show(self) -> None:
        if self.render_mode == "human" and self._state is not None:
            print(self._text(self._state))

    def _text(self, state: int) -> str:
        """The map with @ for the agent, if there is a map, and the name of the state."""
        world, lines = self.experiment.world, list[str]()
        if isinstance(world, Grid):
            (row, column), lines = world.cell_of(state), list(world.rows)
            lines[row] = f"{lines[row][:column]}@{lines[row][column + 1 :]}"
        return "\n".join([*lines, world.name_of(state), ""])

    def _adopt(self, experiment: Experiment) -> None:
        self.experiment, self._mdp = experiment, experiment.mdp
        self._available, self._limit = self._mdp.available, experiment.settings["max_steps"]
        self.initial_state_distrib = start_distribution(self._mdp)
        for name in ("P", "_draw"):
            self.__dict__.pop(name, None)

    def _make_changes(self) -> None:
        for change in [each for each in self._waiting if each.after <= self._counts[each.clock]]:
            self._waiting.remove(change)
            self._adopt(self.experiment.after_change(change))

    def _draw_start(self) -> int:
        weights = self._mdp.start_weights if len(self._mdp.start_weights) else None
        return int(self.np_random.choice(self._mdp.starts, p=weights))

    def _info(self, state: int) -> dict[str, Any]:
        return {"action_mask": self._available[state].astype(np.int8)}
