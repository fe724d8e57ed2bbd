"""Extreme settings end in numbers or in a message, and never outside a buffer."""

from dataclasses import replace

import numpy as np
import pytest

import tdsim
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.settings.resolving import resolve
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import Tile
from tests.catalogue import FORMS
from tests.helpers import python

ROOM = Grid(("S..", ".#G"), step_reward=-1, slip=0.3)
EXTREMES = [
    (replace(ROOM, discount=1), {"alpha": 1, "epsilon": 0, "temperature": 1e-300, "c": 0, "trace_decay": 1}),
    (replace(ROOM, discount=0), {"alpha": 0, "epsilon": 1, "temperature": 1e100, "c": 1e100, "max_steps": 1}),
    (replace(ROOM, step_reward=-1e308), {"initial_value": -1e100}),
    (replace(ROOM, step_reward=1e148, discount=1), {"alpha": 1, "initial_spread": 1e100}),
    (Grid(("S",), step_reward=1, discount=1), {"n": 10**9, "max_steps": 0, "replay_capacity": 1, "threshold": 0}),
    (Grid(("E",), (Tile("E", start=True, terminal=True, when="leave"),)), {"n": 10**9, "trajectories": 1}),
    (tdsim.load("maximization-bias").world, {"exploring_starts": True, "temperature": 1e-300, "planning": 0}),
]


def go_to_extremes(form, compiled, steps):
    """`form` is settings. Each extreme applies where it leaves the agent with the same parts."""
    for world, extreme in EXTREMES:
        usable = resolve(form, world).values.keys() - ({"n", "trace_decay"} - form.keys())
        exp = Experiment(world).replace(**form | {name: extreme[name] for name in usable & extreme.keys()})
        try:
            run = tdsim.Run(exp, compiled=compiled)
        except tdsim.TdsimError as error:  # the optimal policy is found from the exact values
            assert "exact values overflow" in str(error) and form["policy"] == "optimal"
            continue
        try:
            run.advance(steps=steps)
        except tdsim.TdsimError as error:
            assert "overflowed" in str(error) and abs(world.step_reward) > 1e100
        assert np.isfinite(run.q[exp.mdp.available]).all() and np.isfinite(run.returns).all()
        assert not run.visits[~exp.mdp.available].any()


@pytest.mark.parametrize("form", FORMS)
def test_interpreted_where_numpy_checks_each_index(form):
    go_to_extremes(FORMS[form], False, 4 if "-iteration" in form and "mc" not in form else 140)


def test_compiled_with_numbas_bounds_checks(tmp_path):
    code = """
from tests.engine.test_extremes import go_to_extremes
form = {"method": "sarsa", "n": 100}
go_to_extremes(form, True, 100_000)
run = tdsim.Run(tdsim.load("cliff", **form), compiled=True)
run.driver.move_agent(48)
try:
    run.advance(steps=1)
except IndexError:
    print("the checks are on")
"""
    assert python(code, TDSIM_CACHE_DIR=tmp_path, NUMBA_BOUNDSCHECK=1) == "the checks are on\n"


def test_a_monte_carlo_episode_that_never_stops_is_refused_at_its_limit(monkeypatch):
    monkeypatch.setattr("tdsim.engine.methods.trajectory.LONGEST", 256)
    run = tdsim.Run(Experiment(Grid(("S",))).replace(method="optimistic-mc", max_steps=0))
    with pytest.raises(tdsim.TdsimError, match=r"256 steps of one episode .* Set max_steps"):
        run.advance(steps=1000)
    run.change(max_steps=10)
    run.advance(steps=11)
    assert run.lengths.tolist() == [257, 10]
