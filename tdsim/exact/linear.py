"""Solves v = reward + onward v, where `onward` is a sparse matrix of discounted transition probabilities.

LU factorization is fast on grids and mazes. Where states are linked at random, its factors are nearly dense, but
GMRES needs few iterations.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array, tril, triu
from scipy.sparse.csgraph import connected_components, dijkstra, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, gmres, splu

from tdsim.cancelling import check_cancelled
from tdsim.exact.threads import call_cancellably
from tdsim.worlds.mdp import Floats, Ints, Mdp

_SMALL = 1000  # states, up to which even a dense factorization is quick
_LATTICE_OFFSETS = 32
_KRYLOV_SIZE, _RESTARTS = 50, 60
_ROUNDING = 1e-15


def is_lattice(mdp: Mdp) -> bool:
    """Whether its links are like those of a grid: a few offsets between state numbers, and jumps to a few states."""
    offsets = mdp.origins
    offsets -= mdp.next_state
    offsets -= offsets.min(initial=0)
    counts = np.bincount(offsets)
    used = np.flatnonzero(counts)
    counts[used[np.argsort(counts[used])[-_LATTICE_OFFSETS:]]] = 0
    return not counts.any() or len(np.unique(mdp.next_state[counts[offsets] > 0])) <= _SMALL


def solve_linear(onward: csr_array, reward: Floats, lattice: bool, guess: Floats | None = None) -> Floats:
    """The result is NaN if an end is so unlikely that the equations are singular in floating point."""
    check_cancelled()
    if len(reward) <= _SMALL:
        return _by_factorization(onward, reward)
    v = None if lattice else _by_gmres(onward, reward, guess)
    return call_cancellably(lambda: _by_factorization(onward, reward)) if v is None else v


def _factors(onward: csr_array, ordering: str, **options: int) -> Any:
    # Pivoting on the diagonal never subtracts, so the tiny values far from a goal keep all their digits.
    matrix = (eye_array(onward.shape[0]) - onward).tocsc()
    return splu(matrix, permc_spec=ordering, diag_pivot_thresh=0, options={"SymmetricMode": True}, **options)


def _by_factorization(onward: csr_array, reward: Floats) -> Floats:
    # The factors stay in this function, because SciPy frees them only on the thread that made them.
    try:
        v: Floats = _factors(onward, "MMD_AT_PLUS_A").solve(reward)
    except RuntimeError:
        return np.full(len(reward), np.nan)
    return v


def _by_gmres(onward: csr_array, reward: Floats, guess: Floats | None) -> Floats | None:
    """Restarted GMRES with a Gauss–Seidel preconditioner. None if it converges too slowly.

    It stops when each equation holds to within the rounding of its own terms, so tiny values are accurate too.
    """
    order = _successors_first(onward)
    onward, reward = onward[order][:, order], reward[order]
    v = np.zeros(len(order)) if guess is None else np.nan_to_num(guess[order])
    check_cancelled()
    try:
        sweep = _factors(tril(onward), "NATURAL", relax=1, panel_size=1).solve
    except RuntimeError:
        return None
    upper = triu(onward, 1, format="csr")

    def preconditioned(x: Floats) -> Floats:
        check_cancelled()
        product: Floats = x - upper @ sweep(x)
        return product

    operator, previous = LinearOperator(onward.shape, preconditioned, dtype=float), np.inf
    for _ in range(_RESTARTS):
        residual = reward + onward @ v - v
        rounding = _ROUNDING * (np.abs(reward) + onward @ np.abs(v) + np.abs(v)) + np.finfo(float).tiny
        if not np.isfinite(rounding).all():
            return None
        if (np.abs(residual) <= 4 * rounding).all():
            return v[np.argsort(order)]
        residual[np.abs(residual) <= rounding] = 0  # or the rounding of large values would hide errors in small ones
        largest = np.abs(residual).max()
        norm = largest * np.linalg.norm(residual / largest)
        if norm > previous / 1000 and (norm > previous * 0.8 or _is_narrow(onward)):
            return None
        correction = gmres(operator, residual / largest, rtol=1e-8, restart=_KRYLOV_SIZE, maxiter=1)[0]
        v, previous = v + largest * sweep(correction), norm
    return None


def _successors_first(onward: csr_array) -> Ints:
    """An order in which a state follows its most probable successor, and all successors that cannot lead back to it."""
    size, links = onward.shape[0], onward.tocoo()
    weights = np.where(links.row == links.col, 0, links.data)
    largest, successor = np.zeros(size), np.arange(size)
    np.maximum.at(largest, links.row, weights)
    likeliest = weights == largest[links.row]
    successor[links.row[likeliest]] = links.col[likeliest]
    backward = csr_array((np.ones(size), (successor.astype(np.int32), np.arange(size, dtype=np.int32))), onward.shape)
    cycle = connected_components(backward, connection="strong")[1]
    on_cycle = np.flatnonzero(cycle == cycle[successor])
    roots = on_cycle[np.unique(cycle[on_cycle], return_index=True)[1]]
    depth = dijkstra(backward, indices=roots, min_only=True)
    # SciPy numbers a strong component after those that it leads to. Only the speed depends on that.
    return np.lexsort((depth, connected_components(onward, connection="strong")[1]))


def _is_narrow(onward: csr_array) -> bool:
    """Whether the states can be ordered so that the bandwidth is like a grid's, which makes factorization quick."""
    place, links = np.argsort(reverse_cuthill_mckee(onward)), onward.tocoo()
    return bool(np.abs(place[links.row] - place[links.col]).max(initial=0) <= 4 * np.sqrt(len(place)))
