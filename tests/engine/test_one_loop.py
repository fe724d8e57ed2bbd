"""However a run is driven, it comes out the same, bit for bit."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tdsim
from tdsim.lab.catalogue import METHODS
from tests.helpers import assert_same

EVERYTHING = """
step_reward = -0.1
slip = 0.25
moves = "king-stay"
[world.tiles]
N = { reward = 0.3, noise = 2 }
W = { wind = [-1, 1], gusts = true }
C = { reward = -3, goto = "start" }
"""


@pytest.mark.parametrize("method", METHODS)
def test_one_batch_equals_single_steps_equals_the_interpreted_loop(experiment, method):
    exp = experiment("S.N.# .W.C. S..NG", EVERYTHING, method=method, max_steps=17, seed=5)
    batch, single, interpreted, mixed = (tdsim.Run(exp, compiled=how) for how in (True, None, False, True))
    batch.advance(steps=5000)
    interpreted.advance(steps=5000)
    table = single.q
    for _ in range(5000):
        for update in single.step().updates:
            assert table[update.state, update.action] == update.old
            table[update.state, update.action] = update.old + update.alpha * (update.target - update.old)
    for count in range(100):
        mixed.compiled = count % 3 == 0
        mixed.advance(steps=count)
    mixed.advance(steps=50)

    assert batch.driver.kernel.ready and 0 < batch.cut_off.sum() < batch.episodes
    np.testing.assert_array_equal(table, batch.q)
    for other in (single, interpreted, mixed):
        assert_same(batch, other)


def test_a_full_log_changes_nothing(experiment):
    exp = experiment("SG", epsilon=0.5)
    whole, pieces = tdsim.Run(exp, compiled=True), tdsim.Run(exp, compiled=True)
    whole.advance(episodes=100_000)
    for _ in range(100):
        pieces.advance(episodes=1000)
    assert_same(whole, pieces)
    assert (len(whole.returns), whole.lengths.sum()) == (100_000, whole.steps)


def python(code, cache):
    command = [sys.executable, "-c", f"import sys, tdsim\nrun = tdsim.Run(tdsim.load('cliff'))\n{code}"]
    environment = {**os.environ, "TDSIM_CACHE_DIR": str(cache), "NUMBA_DEBUG_CACHE": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout


def test_a_short_run_imports_neither_numba_nor_qt(tmp_path):
    assert python("run.advance(steps=100); print({'numba', 'PySide6'} & set(sys.modules))", tmp_path) == "set()\n"


def test_the_cache_is_filled_by_a_child_process_and_survives_damage(tmp_path):
    background = """
import time
from tdsim.engine.background import BackgroundCompiler
failures = []
BackgroundCompiler(failures.append).request(run.driver.kernel)
while not (run.driver.kernel.ready or failures):
    time.sleep(0.05)
"""
    said = python(background, tmp_path)
    assert "data loaded" in said and "data saved" not in said
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(b"damaged")
    assert python("run.advance(steps=10**6); print(run.v[36])", tmp_path).endswith("-13.0\n")


def test_an_unwritable_cache_is_not_fatal(written):
    not_a_folder = written("")
    assert python("run.advance(steps=10**6); print(run.v[36])", not_a_folder / "cache") == "-13.0\n"
