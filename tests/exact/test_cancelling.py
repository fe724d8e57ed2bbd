"""Cancelling a solve. The tests count checks; tests/benchmarks/bench_solver.py times the wait between them."""

from dataclasses import replace
from itertools import count
from threading import Event

import numpy as np
import pytest

import tdsim
from tdsim.cancelling import Cancelled, cancellable
from tdsim.exact import linear, optimum
from tdsim.exact.threads import call_cancellably
from tdsim.lab.analysis.evaluator import Evaluator
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.solutions import optimal
from tdsim.lab.solutions.flaws import flaws
from tdsim.worlds.generate import empty_room
from tests.exact.random_tables import random_table

COIN = "discount = 1\nstep_reward = -1\ntiles.c = { reward = 1 }"


def cancel_at_each_check(work, after_each=lambda: None):
    """Cancel the work at its first check, then at its second, and so on. Give the result once it gets through."""
    for allowed in count():
        checks = count()
        try:
            with cancellable(lambda checks=checks, allowed=allowed: next(checks) >= allowed):
                result = work()
        except Cancelled:
            after_each()
        else:
            assert allowed, "it never checked"
            return result


def checks_in(work):
    checks = count()
    optimal.best_with_exploring.cache_clear()
    with cancellable(lambda: next(checks) < 0):
        work()
    return next(checks)


@pytest.mark.parametrize(
    "work",
    [
        lambda exp: tdsim.solve(exp).q,
        lambda exp: tdsim.reference(exp.replace(method="td-evaluation", policy="optimal")).q,
        lambda exp: tdsim.verdict(exp),
        lambda exp: flaws(exp.world),
    ],
)
def test_cancelled_work_leaves_nothing_behind_that_changes_the_result(experiment, work):
    exp = experiment("Sc.G", COIN)
    expected = work(exp)
    optimal.best_with_exploring.cache_clear()
    np.testing.assert_equal(cancel_at_each_check(lambda: work(exp)), expected)


def test_a_cancelled_judge_can_be_asked_again(experiment):
    evaluator = Evaluator(experiment("S.G", "discount = 1\nstep_reward = -1", max_steps=5))
    assert cancel_at_each_check(lambda: evaluator.best_possible["return"]) == 0  # one step of −1, and then 1
    assert cancel_at_each_check(lambda: evaluator.earned_by(evaluator.optimal[None])).tolist() == [0]


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_a_cancelled_sweep_changes_nothing(experiment, method):
    driver = tdsim.Run(experiment("S..G", "discount = 1\nstep_reward = -1", method=method)).driver
    for _ in range(3):
        before = driver.checkpoint().arrays
        cancel_at_each_check(
            lambda: driver.step(None, None), lambda before=before: np.testing.assert_equal(driver.memory.arrays, before)
        )
    assert driver.v.tolist() == [-1, 0, 1, 0]


def test_compiled_sweeps_are_checked_between_batches(monkeypatch):
    exp = Experiment(replace(empty_room(60, 60), slip=0.2))
    tdsim.solve(exp)  # it loads the compiled code
    in_one_batch = checks_in(lambda: tdsim.solve(exp))
    monkeypatch.setattr(optimum, "_OUTCOMES_PER_CALL", 1)
    assert checks_in(lambda: tdsim.solve(exp)) > in_one_batch + 5


def test_each_iteration_of_gmres_is_checked():
    assert checks_in(lambda: tdsim.reference(random_table(1500, 0.999).replace(method="td-evaluation"))) > 20


def test_a_long_factorization_is_abandoned(monkeypatch):
    began, released = Event(), Event()
    monkeypatch.setattr(linear, "_by_factorization", lambda *_: (began.set(), released.wait(60)))
    with cancellable(began.is_set), pytest.raises(Cancelled):
        tdsim.reference(Experiment(empty_room(40, 40)).replace(method="td-evaluation"))
    released.set()


def test_an_error_on_the_other_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        call_cancellably(lambda: 1 / 0)
