import numpy as np

from tdsim.engine.loop import CUT_OFF, FIGURES, RETURN
from tdsim.lab.output.thinning import thin
from tdsim.lab.run.history import History


def curves(returns, cut=()):
    figures, history = np.zeros((len(FIGURES), len(returns))), History()
    figures[RETURN], figures[CUT_OFF, list(cut)] = returns, 1
    history.extend(figures)
    return history.curves


def test_a_short_curve_keeps_every_episode_and_smooths_over_the_last_ten():
    trace = thin(curves(np.arange(1, 13), cut=[2]), RETURN, 0, 12, 100)
    assert trace.episode.tolist() == trace.least.tolist() == list(range(1, 13))
    assert trace.smooth[[0, 1, 9, 11]].tolist() == [1, 1.5, 5.5, 7.5]
    assert (trace.window, np.flatnonzero(trace.cut_off).tolist()) == (10, [2])


def test_a_long_curve_is_thinned_without_losing_a_spike():
    returns = np.ones(100_001)
    returns[54_321] = -1000
    trace = thin(curves(returns, cut=[77]), RETURN, 0, 100_001, 300)
    assert len(trace.episode) <= 300 and trace.least.min() == -1000
    assert abs(trace.episode[trace.least.argmin()] - 54_322) < 256
    assert trace.smooth[-1] == 1 and trace.cut_off.sum() == 1
