import numpy as np
import pytest
from scipy import stats

import tdsim
from tdsim.lab.comparing.summary import summarize


def summary(measure="return", **scores):
    arrays = {label: np.array(own, float) for label, own in scores.items()}
    return summarize(measure, "all", arrays, dict.fromkeys(scores, 0))


def test_the_interval_by_hand():
    (row,) = summary(a=[1, 2, 3, 4, 5]).rows
    assert row.score == pytest.approx((3, 2.776 * np.sqrt(2.5 / 5)), abs=1e-3)  # t from a table, 4 degrees
    assert row.cells == ("a", "5", "3.0 ± 2.0", "", "")


def test_pairing_sees_a_small_difference_under_large_shared_noise():
    a, b = [10, 50, 90, 30, 70], [9, 48.5, 89.2, 29.1, 68.8]
    leader, other = summary(a=a, b=b).rows
    low, high = stats.ttest_rel(b, a).confidence_interval()
    assert other.difference == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert (leader.verdict, other.verdict) == ("highest", "lower")
    assert [row.verdict for row in summary("regret", a=a, b=b).rows] == ["higher", "lowest"]
    assert summary(a=a, b=b[::-1]).rows[1].verdict == "within noise"


def test_equal_runs_and_lone_runs_are_said_to_be_so():
    assert summary(a=[1, 2], b=[1, 2]).rows[1].verdict == "the same"
    assert summary(a=[2], b=[1]).rows[1].cells == ("b", "1", "1", "−1", "too few runs to tell")


def test_among_many_equal_arms_a_false_difference_is_rare():
    rng = np.random.default_rng(0)
    tables = (summary(**dict(zip("abcdefgh", rng.standard_normal((8, 20)), strict=True))) for _ in range(400))
    assert np.mean([any(row.verdict == "lower" for row in table.rows) for table in tables]) <= 0.05


def test_curves_and_scores_of_an_arm():
    (arm,) = tdsim.compare(tdsim.load("cliff", episodes=40), {}, 12).arms
    x, mean, margin, runs = arm.curve()
    low, high = stats.t.interval(0.95, 11, arm.returns.mean(axis=0), stats.sem(arm.returns))
    assert (x.tolist(), runs) == (list(range(1, 41)), 12)
    assert mean - margin == pytest.approx(low) and mean + margin == pytest.approx(high)
    thinned = arm.curve("length", most=4)
    assert thinned.x.tolist() == [10, 20, 30, 40]
    assert thinned.margin[1] == pytest.approx(stats.t.ppf(0.975, 11) * stats.sem(arm.lengths[:, 10:20].mean(axis=1)))
    assert arm.scores("return", "end") == pytest.approx(arm.returns[:, -4:].mean(axis=1))
    with pytest.raises(tdsim.TdsimError, match="Name it in measures"):
        arm.curve("regret")
