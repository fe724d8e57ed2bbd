"""Plain, slow and independent ways to get the answers that tests expect."""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import tdsim

UP, RIGHT, DOWN, LEFT = range(4)
UNDER_WINE = os.name == "nt" and "WINEPREFIX" in os.environ
QUOTE = '"' if os.name == "nt" else "'"  # in a command that is shown to the user


def outcomes(exp, cell, action):
    """{(next cell, reward, ends): chance} of one action."""
    mdp, grid = exp.mdp, exp.world
    pair = grid.state_of(cell) * len(grid.actions) + grid.actions.index(action)
    found = defaultdict(float)
    for k in range(mdp.first[pair], mdp.first[pair + 1]):
        found[grid.cell_of(int(mdp.next_state[k])), float(mdp.reward[k]), bool(mdp.ends[k])] += mdp.probability[k]
    return dict(found)


def dense(mdp):
    """(states, actions, states) chances of going on in each state, and (states, actions) mean rewards."""
    states, actions = mdp.offered.shape
    chance, pay = np.zeros((states * actions, states)), np.zeros(states * actions)
    for pair in range(states * actions):
        for k in range(mdp.first[pair], mdp.first[pair + 1]):
            pay[pair] += mdp.probability[k] * mdp.reward[k]
            chance[pair, mdp.next_state[k]] += mdp.probability[k] * (not mdp.ends[k])
    return chance.reshape(states, actions, states), pay.reshape(states, actions)


def optimal_q(mdp, sweeps=3000, epsilon=0):
    """Textbook value iteration, for an agent that explores with this ε. States where no agent acts get 0."""
    (chance, pay), available = dense(mdp), mdp.available
    q, choices = np.zeros(pay.shape), available.sum(axis=1)
    for _ in range(sweeps):
        best = np.where(choices > 0, q.max(axis=1, where=available, initial=-np.inf), 0)
        q = pay + mdp.discount * chance @ ((1 - epsilon) * best + epsilon * q.sum(axis=1) / choices.clip(1))
    return q


def greedy_walk(grid, q):
    """The cells that following the arrows passes, from S until G or a cell seen before."""
    path = [divmod("".join(grid.rows).index("S"), grid.shape[1])]
    while grid.rows[path[-1][0]][path[-1][1]] != "G" and path[-1] not in path[:-1]:
        row, column = path[-1]
        down, right = [(-1, 0), (0, 1), (1, 0), (0, -1)][np.argmax(q[row * grid.shape[1] + column])]
        blocked = not grid.contains((row + down, column + right)) or grid.rows[row + down][column + right] == "#"
        path.append((row, column) if blocked else (row + down, column + right))
    return path


def python(code, **variables):
    """What this code prints in a process of its own, with these in its environment."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    command, root = [sys.executable, "-c", f"import sys, tdsim\n{code}"], Path(__file__).parents[1]
    done = subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def trained(exp, compiled=False, **how_far):
    run = tdsim.Run(exp, compiled=compiled)
    run.advance(**how_far)
    return run


def drive(run, *actions):
    """For each step, its updates as (state, action, new value)."""
    steps = [run.step(*pair) for pair in zip(actions, [*actions[1:], None], strict=True)]
    return [[(update.state, update.action, update.new) for update in step.updates] for step in steps]


def state_of(run):
    """All that decides a run's future, and all that it shows of its past, in a form that compares bit for bit."""
    now = run.driver.checkpoint()
    shown = {name: getattr(run, name) for name in ("q", "v", "returns", "discounted_returns", "lengths", "cut_off")}
    arrays = {**now.arrays, **shown, "dice": now.random_state["state"]["state"]}
    return {"settings": dict(run.experiment.settings), "world": run.experiment.world} | {
        name: array.tobytes() for name, array in arrays.items()
    }


def assert_same(run, other):
    assert (run.steps, run.episodes, run.state) == (other.steps, other.episodes, other.state)
    assert_in_state(run, state_of(other))


def assert_in_state(run, expected):
    assert [name for name, value in state_of(run).items() if value != expected[name]] == []
