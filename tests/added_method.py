"""Uses the method that docs/architecture.md adds. `test_architecture.py` runs this in a copy of the package."""

import inspect
import re

import numpy as np
import pytest
from tdsim.engine.methods.qv import QvLearning

import tdsim
from tdsim.cli import main
from tdsim.engine.methods.one_step import QLearning
from tdsim.gui.learn.inspector.equation import NOTATIONS, equation

CORRIDOR = '[world]\nmap = "S.G"\ndiscount = 0.5\n[agent]\nmethod = "qv-learning"\nalpha = 0.5'
LAKE = tdsim.load("frozen-lake", method="qv-learning", alpha=0.3, epsilon=0.5, initial_value=0.2)


def own_array(run):
    return run.driver.memory.arrays["state values"]


def its_updates_are_those_worked_out_by_hand():
    """Episode 1 gives V(1) = Q(1, right) = ½. In episode 2, the targets are 0 + ½ · ½ and then 1."""
    run = tdsim.Run(tdsim.loads(CORRIDOR))
    right = run.experiment.world.actions.index("right")
    run.step(action=right)
    run.step(action=right)
    run.set_value(1, right, 8)  # Q-learning would now use 8, but this method must use V
    (update,) = run.step(action=right).updates
    assert (update.old, update.bootstrap, update.target, update.new) == (0, 0.5, 0.25, 0.125)
    run.step(action=right)
    assert run.q[:2, right].tolist() == [0.125, 4.5] and own_array(run).tolist() == [0.125, 0.75, 0]


def its_equation_shows():
    run = tdsim.Run(tdsim.loads(CORRIDOR))
    step = run.step()
    shown = equation(step.updates[0], step, run.experiment.method, NOTATIONS["s, a, π, α"])
    assert re.sub(r"<.*?>|&nbsp;| ", "", shown) == "Q(st,at)←Q(st,at)+α[rt+1+γV(st+1)−Q(st,at)]"


def it_is_not_guaranteed_without_a_proof():
    sound = tdsim.load("cliff", alpha=1, alpha_decay="power", epsilon=1, epsilon_decay="power", epsilon_rate=1)
    assert tdsim.verdict(sound.replace(method="sarsa")).guaranteed
    verdict = tdsim.verdict(sound.replace(method="qv-learning"))
    assert (verdict.guaranteed, verdict.headline) == (False, "Not guaranteed")


def it_compiles_though_another_part_has_a_method_of_the_same_name():
    assert inspect.signature(QvLearning.next_value).parameters != inspect.signature(QLearning.next_value).parameters
    compiled, interpreted = tdsim.Run(LAKE, compiled=True), tdsim.Run(LAKE, compiled=False)
    for run in (compiled, interpreted):
        run.advance(steps=5000)
    assert compiled.driver.kernel.ready and own_array(compiled).any()
    np.testing.assert_array_equal(compiled.q, interpreted.q)
    np.testing.assert_array_equal(own_array(compiled), own_array(interpreted))


def its_array_is_saved_and_checked():
    run = tdsim.Run(LAKE)
    run.advance(steps=5000)
    run.save("lake.tdrun")
    reopened = tdsim.Run(tdsim.load("lake.tdrun"))
    assert own_array(reopened).any()
    for each in (run, reopened):
        each.advance(steps=500)
    np.testing.assert_array_equal(reopened.q, run.q)
    np.testing.assert_array_equal(own_array(reopened), own_array(run))

    own_array(run)[0] = np.nan
    run.save("damaged.tdrun")
    with pytest.raises(tdsim.TdsimError, match="QvLearning"):
        tdsim.Run(tdsim.load("damaged.tdrun"))


its_updates_are_those_worked_out_by_hand()
its_equation_shows()
it_is_not_guaranteed_without_a_proof()
it_compiles_though_another_part_has_a_method_of_the_same_name()
its_array_is_saved_and_checked()
assert main(["run", "cliff", "--method", "qv-learning", "--episodes", "2"]) == 0
