"""Where an agent can get to, and whether its episodes end. `actions` are those that it may take."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from tdsim.cancelling import check_cancelled
from tdsim.exact.greedy import across
from tdsim.worlds.mdp import Flags, Floats, Ints, Mdp


def pairs_of(mdp: Mdp) -> Ints:
    """The pair that each outcome belongs to."""
    return np.repeat(np.arange(mdp.offered.size), np.diff(mdp.first))


def some(actions: Flags) -> Flags:
    """The states that have any of these actions."""
    return across(np.logical_or, actions).astype(bool)


def _graph(mdp: Mdp, actions: Flags | None, ends: bool = False) -> csr_array:
    """A link for each outcome. One more node follows the states: with `ends`, endings lead to it."""
    check_cancelled()
    size = len(mdp.terminal)
    linked = np.ones(len(mdp.ends), bool) if actions is None else np.repeat(actions.ravel(), np.diff(mdp.first))
    linked &= ends | ~mdp.ends
    rows = np.concatenate([[0], np.cumsum(linked)])[mdp.first[:: mdp.offered.shape[1]]]
    targets = np.where(mdp.ends, size, mdp.next_state)[linked]
    return csr_array((np.ones(len(targets)), targets, np.append(rows, rows[-1])), shape=(size + 1, size + 1))


def _steps_from(graph: csr_array, sources: Ints) -> Floats:
    """The fewest links from the last node to each other, once it is also linked to the sources."""
    check_cancelled()
    last = graph.shape[0] - 1
    targets, rows = np.concatenate([graph.indices, sources]), graph.indptr.copy()
    rows[-1] = len(targets)
    order, parent = breadth_first_order(csr_array((np.ones(len(targets)), targets, rows), graph.shape), last)
    steps = np.full(last + 1, np.inf)
    steps[order] = 1
    steps[last] = 0
    parent[parent < 0] = last
    while (parent != last).any():  # each round doubles how far up the tree has been counted
        steps, parent = steps + steps[parent], parent[parent]
    return steps[:last]


def steps_from_start(mdp: Mdp, actions: Flags | None = None) -> Floats:
    """The earliest step of an episode that can be made in each state; infinite if none can."""
    return _steps_from(_graph(mdp, actions), mdp.starts.astype(np.int64))


def reachable(mdp: Mdp, actions: Flags | None = None) -> Flags:
    """The states in which an agent can find itself, with a choice to make."""
    return np.isfinite(steps_from_start(mdp, actions))


def steps_to_end(mdp: Mdp, actions: Flags | None = None, or_to: Flags | None = None) -> Floats:
    """The fewest possible steps until the episode ends or one of the states `or_to` is reached."""
    sources = np.empty(0, np.int64) if or_to is None else np.flatnonzero(or_to)
    return _steps_from(_graph(mdp, actions, ends=True).T.tocsr(), sources)


def can_end(mdp: Mdp, actions: Flags | None = None) -> Flags:
    return np.isfinite(steps_to_end(mdp, actions))


def can_reach(mdp: Mdp, states: Flags, actions: Flags | None = None) -> Flags:
    """These states, and those from which some path leads to them."""
    if not states.any():
        return states
    return np.isfinite(_steps_from(_graph(mdp, actions).T.tocsr(), np.flatnonzero(states)))


def closed(mdp: Mdp, actions: Flags, exploring: bool = False) -> Flags:
    """The largest subset of these actions that an agent can keep to until its episode ends, or for ever.

    An agent that is `exploring` also takes every other action of a state now and then.
    """
    outside = ~some(actions)
    if exploring:
        return actions & ~can_reach(mdp, outside & (mdp.choices > 0))[:, None]
    kept, pairs = actions.copy(), pairs_of(mdp)
    links = ~mdp.ends & actions.ravel()[pairs]
    entering = csr_array((links[links], (mdp.next_state[links], pairs[links])), shape=(len(kept), kept.size))
    dropped = np.flatnonzero(outside)
    while len(dropped):
        check_cancelled()
        leaving = entering[dropped].indices
        leaving = leaving[kept.flat[leaving]]
        kept.flat[leaving] = False
        states = np.unique(leaving // kept.shape[1])
        dropped = states[~kept[states].any(axis=1)]
    return kept


def never_ending(mdp: Mdp, actions: Flags, exploring: bool = False) -> Flags:
    """The largest subset of these actions that an agent can keep to for ever, with no end to its episode."""
    if not actions.any():
        return actions
    may_end = mdp.expected(mdp.ends.astype(float)) > 0
    return closed(mdp, actions & ~(some(may_end)[:, None] if exploring else may_end), exploring)


def sure_to_end(mdp: Mdp, actions: Flags, or_to: Flags, exploring: bool = False) -> Flags:
    """The actions after which the agent can still, with probability 1, end the episode or reach a state in `or_to`."""
    while (stuck := some(actions) & np.isinf(steps_to_end(mdp, actions, or_to))).any():
        actions = closed(mdp, actions & ~stuck[:, None], exploring)
    return actions


def components(mdp: Mdp, actions: Flags | None = None) -> Ints:
    """A label for each state. States share one if each can be reached from the other."""
    graph = _graph(mdp, actions)
    graph.sum_duplicates()
    label: Ints = connected_components(graph, connection="strong")[1][:-1]
    return label


def on_a_loop(mdp: Mdp, actions: Flags | None = None) -> Flags:
    """The outcomes that can happen again in the same episode."""
    group = components(mdp, actions)
    looping: Flags = ~mdp.ends & (group[mdp.origins] == group[mdp.next_state])
    return looping if actions is None else looping & actions.ravel()[pairs_of(mdp)]


def toward_an_end(mdp: Mdp, actions: Flags, or_to: Flags | None = None) -> tuple[Flags, Flags]:
    """One of these actions for each state, chosen to reach an end, and the states where none does."""
    steps = steps_to_end(mdp, actions, or_to)
    check_cancelled()
    stuck = np.isinf(steps)
    steps[stuck] = len(steps) + 1
    after = np.where(mdp.ends, 0, steps[mdp.next_state])
    may_gain = mdp.expected((after < steps[mdp.origins]).astype(float)) > 0
    cost = np.where(actions, mdp.expected(after) + 2 * len(steps) * ~may_gain, np.inf)
    return actions & (np.arange(actions.shape[1]) == cost.argmin(axis=1)[:, None]), stuck & some(actions)
