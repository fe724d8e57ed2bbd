"""A plain NumPy Q-learning agent here, against the very same class in a Gymnasium loop.

The environments are Gymnasium's own, from `gym.make`, and tdsim runs the same ones by their IDs. The last column is
the most that any simulator could gain, given the time that the agent takes itself. An argument sets the steps.
"""

import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np

import tdsim
from tdsim.lab.user_agent.loading import load_agent

ROUNDS, LIMIT = 5, 200
WORLDS = ("CliffWalking-v1", "FrozenLake-v1", "Taxi-v3" if "Taxi-v3" in gym.registry else "Taxi-v4")
AGENT = """
import numpy as np

class Agent:
    def __init__(self, n_states, n_actions, settings, rng):
        self.q = np.zeros((n_states, n_actions))
        self.alpha, self.epsilon, self.discount = settings.alpha, settings.epsilon, settings.discount
        self.n_actions, self.rng = n_actions, rng

    def choose(self, state):
        if self.rng.random() < self.epsilon:
            return self.rng.integers(self.n_actions)
        return self.q[state].argmax()

    def learn(self, state, action, reward, next_state, terminated, truncated):
        target = reward if terminated else reward + self.discount * self.q[next_state].max()
        self.q[state, action] += self.alpha * (target - self.q[state, action])
"""
SETTINGS = {"alpha": 0.1, "epsilon": 0.1, "discount": 0.99}


def agent_for(env):
    exec(AGENT, names := {})
    sizes = env.observation_space.n, env.action_space.n
    return names["Agent"](*map(int, sizes), SimpleNamespace(**SETTINGS), np.random.default_rng(0))


def in_gymnasium(name, steps):
    env = gym.make(name, max_episode_steps=LIMIT)
    agent, (state, _) = agent_for(env), env.reset(seed=0)
    began = time.perf_counter()
    for _ in range(steps):
        action = agent.choose(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.learn(state, action, reward, next_state, terminated, truncated)
        state = env.reset()[0] if terminated or truncated else next_state
    return time.perf_counter() - began


def alone(name, steps):
    agent = agent_for(gym.make(name))
    began = time.perf_counter()
    for _ in range(steps):
        agent.learn(0, agent.choose(0), -1.0, 1, False, False)
    return time.perf_counter() - began


def here(name, steps, agent):
    run = tdsim.Run(tdsim.load(f"gym:{name}", agent=agent, max_steps=LIMIT, **SETTINGS))
    began = time.perf_counter()
    run.advance(steps=steps)
    return time.perf_counter() - began


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 200_000
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "plain.py")).write_text(AGENT, encoding="utf-8")
        agents = load_agent(path), load_agent(path, apart=True)
    print(f"{'µs a step':18}Gymnasium  tdsim  faster  in a child process  faster  at most")
    print(f"{'target':38}2×")
    for name in WORLDS:
        rounds = [
            [in_gymnasium(name, steps), *(here(name, steps, agent) for agent in agents), alone(name, steps)]
            for _ in range(ROUNDS)
        ]
        theirs, ours, apart, least = np.min(rounds, axis=0) / steps * 1e6
        print(
            f"{name:18}{theirs:9.1f}{ours:7.1f}{theirs / ours:7.1f}×{apart:20.1f}{theirs / apart:7.1f}×"
            f"{theirs / least:8.1f}×"
        )
