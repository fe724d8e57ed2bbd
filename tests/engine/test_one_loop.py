"""Every form of every method learns what it should, and comes out the same however it is driven, bit for bit."""

import numpy as np
import pytest

import tdsim
from tests.catalogue import EVERYTHING, FORMS, with_suitable_schedules
from tests.helpers import assert_same, trained


@pytest.mark.parametrize("form", FORMS)
def test_one_batch_equals_single_steps_equals_the_interpreted_loop(experiment, form):
    exp = with_suitable_schedules(experiment("S.N.# .W.C. S..NG", EVERYTHING, max_steps=70, seed=5), form)
    steps = 20 if exp.method.sweep else 595
    batch, single, mixed = trained(exp, True, steps=steps), tdsim.Run(exp), tdsim.Run(exp)
    for _ in range(steps):
        single.step()
    for count in range(35):
        mixed.compiled = count % 3 == 0
        mixed.advance(steps=min(count, steps - mixed.steps))

    assert exp.method.sweep or (batch.driver.kernel.ready and batch.episodes > batch.cut_off.sum())
    for other in (single, trained(exp, False, steps=steps), mixed):
        assert_same(batch, other)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_approaches_its_own_reference(experiment, form):
    rules = "discount = 0.8\nstep_reward = -0.1\nslip = 0.2\ntiles.H = { reward = -1, terminal = true }"
    exp = with_suitable_schedules(experiment("S.G .H.", rules, max_steps=0), form)
    if "trajectories" in exp.settings:
        exp = exp.replace(trajectories=100_000)
    steps = 200 if exp.method.sweep else 100_000 if "planning" in exp.settings else 10**7
    run = tdsim.Run(exp, compiled=True)
    # A round's averages are judged when it is complete.
    run.advance(**{"episodes": 10**6} if "trajectories" in exp.settings else {"steps": steps})

    exact, reached = tdsim.reference(exp), [0, 1, 3]
    np.testing.assert_allclose(run.v[reached], exact.v[reached], atol=0.025)
    np.testing.assert_allclose(run.q[reached], exact.q[reached], atol=0.025)
    if exp.method.aim == "on-policy" and exp.settings.get("epsilon") != 0:
        assert abs(run.v - tdsim.solve(exp).v)[reached].max() > 0.05


def test_a_full_log_changes_nothing(experiment):
    exp = experiment("SG", epsilon=0.5)
    whole, pieces = trained(exp, True, episodes=100_000), tdsim.Run(exp, compiled=True)
    for _ in range(100):
        pieces.advance(episodes=1000)
    assert_same(whole, pieces)
    assert (len(whole.returns), whole.lengths.sum()) == (100_000, whole.steps)
