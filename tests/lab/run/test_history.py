import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tdsim.engine.loop import FIGURES
from tdsim.lab.run.history import BoundedHistory


@given(st.lists(st.integers(1, 90), min_size=1, max_size=12))
def test_merged_points_hold_the_total_least_and_greatest_however_episodes_arrive(sizes):
    figures = np.random.default_rng(0).integers(-99, 99, (len(FIGURES), sum(sizes))).astype(float)
    history, seen = BoundedHistory(room=8), []
    for chunk in np.split(figures, np.cumsum(sizes)[:-1], axis=1):
        history.extend(chunk)
        seen.append(history.curves)

    assert history.episodes == sum(sizes)
    assert seen[-1].width == min(2**k for k in range(12) if 8 * 2**k >= sum(sizes))
    for width, total, least, greatest in seen:  # the earlier ones too: they must not have changed since
        points = figures[:, : total.shape[1] * width].reshape(len(FIGURES), -1, width)
        np.testing.assert_array_equal([total, least, greatest], [points.sum(2), points.min(2), points.max(2)])


def test_a_history_takes_memory_as_it_grows():
    figures = np.arange(len(FIGURES) * 20_000.0).reshape(len(FIGURES), -1)
    tracemalloc.start()
    try:
        history = BoundedHistory()
        for chunk in np.split(figures, 8, axis=1):
            history.extend(chunk)
        assert tracemalloc.get_traced_memory()[0] < 5 * figures.nbytes
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(history.curves.total, figures)
