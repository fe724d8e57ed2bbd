"""An agent for tdsim. Edit it and save it, and the window offers to reload it."""

import numpy as np


class Agent:
    """My Q-learning."""

    # The built-in method that this agent should match. It decides the exact answer, and Check compares with it.
    method = "q-learning"

    # Your own settings, which appear in the panel. Each default is a number, True or False, or text.
    defaults = {"first_value": 0.0}

    def __init__(self, n_states, n_actions, settings, rng):
        # States and actions are numbers from 0. Besides your own values, settings has alpha, epsilon, discount
        # and offered[state], which lists the actions that can be taken in a state.
        self.settings = settings
        # A NumPy generator. With it, the same seed gives the same run.
        self.rng = rng
        # tdsim shows this table. It can also be a list of lists, or a dict.
        self.q = np.full((n_states, n_actions), settings.first_value)

    def choose(self, state):
        """Return the action to take."""
        actions = self.settings.offered[state]
        if self.rng.random() >= self.settings.epsilon:
            best = self.best_value(state)
            actions = [action for action in actions if self.q[state, action] == best]
        return actions[self.rng.integers(len(actions))]

    def learn(self, state, action, reward, next_state, terminated, truncated):
        """Learn from one step.

        terminated: the episode has ended, and nothing follows next_state.
        truncated: the step limit has cut the episode off, although more steps could have followed.

        For SARSA, add an argument named next_action. tdsim then calls choose(next_state) first, passes the
        result here, and takes that action next. For n-step or Monte Carlo methods, keep the steps in a list,
        and empty it when terminated or truncated is true.
        """
        next_value = 0.0 if terminated else self.best_value(next_state)
        target = reward + self.settings.discount * next_value
        self.q[state, action] += self.settings.alpha * (target - self.q[state, action])

    def best_value(self, state):
        return max(self.q[state, action] for action in self.settings.offered[state])
