"""The worlds that an agent is tested in, and the record of what it did there."""

from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from tdsim.files.assets import ASSETS
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.loading import load
from tdsim.lab.run.drivers.user_code.driver import UserCodeDriver
from tdsim.lab.run.record import Step
from tdsim.lab.user_agent.agent import UserAgent
from tdsim.worlds.mdp import Flags, Floats

TERMINAL_VALUE = 50.0  # put in the rows of terminal states, so that it shows if the agent reads them


@dataclass(frozen=True, eq=False)
class Recording:
    experiment: Experiment
    steps: list[Step]  # each with the action that followed it, if one did
    tables: list[Floats]  # before each step, and after the last
    lacking: list[Flags]  # the entries that a dict did not yet hold then


def check_world(name: str, **settings: Any) -> Experiment:
    return load(ASSETS / "own" / f"{name}.toml", **settings)


def record_run(name: str, agent: UserAgent, length: int, fill_terminals: bool = False, **settings: Any) -> Recording:
    experiment = check_world(name, agent=agent, **settings)
    driver = UserCodeDriver(experiment)
    ends = tuple(product(np.flatnonzero(driver.mdp.terminal).tolist(), range(driver.visits.shape[1])))
    fill_terminals = fill_terminals and not driver.write(ends, TERMINAL_VALUE)
    steps, tables, lacking = list[Step](), [driver.values.copy()], [driver.lacking()]
    for _ in range(length + 1):
        steps.append(driver.step(None, None)[0])
        if fill_terminals and steps[-1].terminated:  # a dict may have no place for it until now
            fill_terminals = not driver.write(ends, TERMINAL_VALUE)
        tables.append(driver.values.copy())
        lacking.append(driver.lacking() if lacking[-1].any() else lacking[-1])
    followed = [
        step if step.terminated or step.truncated else replace(step, next_action=following.action)
        for step, following in pairwise(steps)
    ]
    return Recording(experiment, followed, tables[:-1], lacking)
