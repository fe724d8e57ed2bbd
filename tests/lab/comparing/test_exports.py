"""Tidy CSV, and recipes, which are tested by carrying them out."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tdsim
from tdsim import TdsimError
from tdsim.lab import recipes
from tdsim.lab.experiment.plan import Plan
from tdsim.lab.run.history import BoundedHistory
from tests.helpers import LEFT, RIGHT, UNDER_WINE, UP, assert_same

AWKWARD = """
title = "It's '''odd''' \\\\ $HOME `x`"
[world]
terminal = ["@end"]
transitions = [
  { state = "=1+1", action = "a,\\"b\\"", next = "-1", reward = -2 },
  { state = "-1", action = "+go", next = "@end", reward = 4 },
]
[agent]
alpha = 0.5
"""


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def trained(exp, history=None, **length):
    run = tdsim.Run(exp, compiled=False, history=history)
    run.advance(**length)
    return run


def executed(script):
    names = {}
    exec(script, names)
    return names


def in_a_shell(command, folder):
    more = "--json" if re.search("(?m)^tdsim run", command) else ""
    env = os.environ | {"PYTHONPATH": str(Path(tdsim.__file__).parent.parent)}
    if os.name != "nt":
        line = ["sh", "-c", f'tdsim() {{ "{sys.executable}" -m tdsim "$@" {more}; }}\n{command}']
    elif command.startswith("tdsim"):
        line = f'cmd /s /c ""{sys.executable}" -m {command} {more}"'
    elif UNDER_WINE:
        pytest.skip("Wine lacks PowerShell")
    else:
        script = folder / "recipe.ps1"
        script.write_text(f"function tdsim {{ & '{sys.executable}' -m tdsim @args {more} }}\n{command}", "utf-8-sig")
        line = ["pwsh", "-NoProfile", "-File", script]
    done = subprocess.run(line, capture_output=True, encoding="utf-8", cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_q_table_by_hand_whose_names_stay_text(written):
    assert trained(tdsim.load(written(AWKWARD)), episodes=1).to_csv(table="values").splitlines() == [
        "state,action,q,v,visits",
        '\'=1+1,"a,""b""",-1.0,-1.0,1',
        "-1,'+go,2.0,2.0,1",
    ]


def test_a_grids_table_has_rows_and_columns_and_no_walls(experiment):
    run = trained(experiment("#G S."), episodes=5)
    rows = rows_of(run.to_csv(table="values"))
    assert [(row["row"], row["column"]) for row in rows] == [("1", "0")] * 4 + [("1", "1")] * 4
    assert [float(row["q"]) for row in rows] == run.q[2:].ravel().tolist()


def test_episodes_whole_and_merged():
    exp = tdsim.load("cliff", max_steps=200)
    run = trained(exp, episodes=16)
    rows = rows_of(run.to_csv())
    assert [[float(cell) for cell in row.values()] for row in rows] == np.column_stack(
        [np.arange(1, 17), run.returns, run.lengths, run.cut_off]
    ).tolist()
    merged = rows_of(trained(exp, BoundedHistory(4), episodes=16).to_csv())
    assert [(row["first_episode"], row["last_episode"]) for row in merged[:2]] == [("1", "4"), ("5", "8")]
    assert float(merged[1]["mean_return"]) == run.returns[4:8].mean()
    assert float(merged[1]["least_length"]) == run.lengths[4:8].min()
    assert tdsim.Run(exp).to_csv() == "episode,return,length,cut_off\n"


def test_a_stretch_of_steps_by_hand(written):
    run = trained(tdsim.load(written(AWKWARD), method="incremental-mc", discount=1, epsilon=0), steps=9)
    rows = rows_of(run.to_csv(table="steps", first=3, last=4))
    shown = ("step", "state", "terminated", "updated_state", "old", "target", "new")
    assert [tuple(map(row.get, shown)) for row in rows] == [
        ("3", "'=1+1", "0", "", "", "", ""),
        ("4", "-1", "1", "'=1+1", "1.0", "2.0", "1.5"),
        ("4", "-1", "1", "-1", "2.0", "4.0", "3.0"),
    ]
    assert run.steps == 9
    with pytest.raises(TdsimError, match="100,000"):
        run.to_csv(table="steps", last=10**6)


def test_a_comparisons_labels_stay_text_and_samples_stand_at_their_episodes():
    exp = tdsim.load("cleaning-robot", episodes=200)
    result = tdsim.compare(exp, seeds=1, arms=[{"label": "=1+1"}, {"epsilon": 1}], measures="regret")
    for table in ("runs", "curves", "summary"):
        text = result.to_csv(table=table)
        assert (rows_of(text)[0]["arm"], rows_of(text)[0]["epsilon"]) == ("'=1+1", "0.3") and "nan" not in text
    rows = rows_of(result.to_csv())
    assert rows[8]["regret"] == ""
    assert float(rows[9]["regret"]) == pytest.approx(tdsim.measure(trained(exp, episodes=10))["regret"])


def test_a_preset_is_named_with_only_what_was_changed():
    exp = tdsim.load("cliff", method="sarsa", n=3, discount=0.9, initial_value=-1e-7)
    assert "tdsim.load('cliff', discount=0.9, method='sarsa', n=3, initial_value=-1e-07)" in recipes.run_as_python(
        exp, source="cliff"
    )
    assert recipes.run_as_command(exp, 7, source="cliff") == (
        "tdsim run cliff --discount 0.9 --method sarsa --n 3 --initial-value=-1e-07 --steps 7"
    )


@pytest.mark.parametrize("source", ["cliff", "", "gone.toml"])
def test_python_repeats_a_run_with_all_that_was_done_to_it(source):
    origin = tdsim.load("cliff", method="sarsa", seed=4, alpha_decay="linear", episodes=77)
    run = trained(origin, steps=50)
    run.change(epsilon=0.5, discount=0.9)
    run.step(UP, RIGHT)
    run.step(LEFT)
    run.set_value(0, RIGHT, 2.5)
    run.advance(steps=30)
    run.edit(replace(run.experiment.world, slip=0.3))
    run.move_to(5)
    run.advance(steps=100)
    for step in (182, 82, 51, 50, 0):
        run.seek(step)
        again = executed(recipes.run_as_python(origin, step, run.interventions, source))["run"]
        assert_same(again, run)
        assert again.experiment.settings == run.experiment.settings
    with pytest.raises(TdsimError, match="Copy it as Python"):
        recipes.run_as_command(origin, 60, run.interventions, source)


def test_python_repeats_an_unsaved_experiment(written):
    exp = tdsim.load(written(AWKWARD), episodes=3)
    assert_same(executed(recipes.run_as_python(exp))["run"], trained(exp))


@pytest.mark.parametrize("source", ["cleaning-robot", ""])
def test_a_command_repeats_a_run(source, written, tmp_path):
    settings = {"episodes": 3, "epsilon_decay": "linear", "exploring_starts": True}
    exp = tdsim.load(source or written(AWKWARD), **settings)
    printed, run = (
        json.loads(in_a_shell(recipes.run_as_command(exp, 40, source=source), tmp_path)),
        trained(exp, steps=40),
    )
    assert printed["returns"] == run.returns.tolist()
    assert np.array_equal(np.array(printed["q"], float), run.q, equal_nan=True)


@pytest.mark.parametrize(
    ("source", "plan"),
    [
        ("", Plan(3, 200, ["length", "regret"], "end", [{"label": 'a "b" \\ $c'}, {"slip": 0.1}], {"alpha": [1, 0.5]})),
        ("lesson-5", Plan(2)),
    ],
)
def test_recipes_repeat_a_comparison(source, plan, tmp_path):
    exp = tdsim.load(source or "cliff", episodes=4, epsilon=0.2)
    expected = str(tdsim.compare(exp, **{"vary": {}} | plan.as_table()).summary())
    assert str(executed(recipes.comparison_as_python(exp, plan, source))["result"].summary()) == expected
    assert expected in in_a_shell(recipes.comparison_as_command(exp, plan, source), tmp_path)
