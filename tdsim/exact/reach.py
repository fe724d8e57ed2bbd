"""Where an agent can get to, and whether its episodes end."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from tdsim.worlds.mdp import Flags, Ints, Mdp


def origins(mdp: Mdp) -> Ints:
    """The state that each outcome leaves."""
    return np.repeat(np.arange(len(mdp.terminal)), np.diff(mdp.first[:: mdp.offered.shape[1]]))


def _graph(mdp: Mdp, edges: Flags) -> csr_array:
    size = len(mdp.terminal)
    links = (origins(mdp)[edges], mdp.next_state[edges])
    return csr_array((np.ones(len(links[0])), links), shape=(size, size))


def _spread(graph: csr_array, sources: Ints) -> Flags:
    reached: Flags = np.isfinite(dijkstra(graph, indices=sources, unweighted=True, min_only=True))
    return reached


def reachable(mdp: Mdp) -> Flags:
    """The states in which an agent can find itself, with a choice to make."""
    return _spread(_graph(mdp, ~mdp.ends), mdp.starts.astype(np.int64))


def can_end(mdp: Mdp) -> Flags:
    """The states from which some path ends the episode."""
    return _spread(_graph(mdp, ~mdp.ends).T, np.unique(origins(mdp)[mdp.ends]))


def on_a_loop(mdp: Mdp) -> Flags:
    """The outcomes that can happen again in the same episode."""
    _, group = connected_components(_graph(mdp, ~mdp.ends), connection="strong")
    looping: Flags = ~mdp.ends & (group[origins(mdp)] == group[mdp.next_state])
    return looping
