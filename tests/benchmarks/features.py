"""The tasks that `bench_features` times. Each writes its input at a scale of 1 or 10, in the working folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import openpyxl

import tdsim
from tdsim.lab.watching import open_script
from tests.benchmarks.bench_script import SCRIPT, TABLES
from tests.benchmarks.worlds import named


class Task(NamedTuple):
    size: str
    python: Callable | None
    command: str  # its arguments
    window: Callable | None  # it is given a `Driver`, does what is not timed, and returns what is


def side(usual, scale):
    return round(usual * scale**0.5)


def trained(source, **settings):
    run = tdsim.Run(tdsim.load(source, **settings))
    run.advance()
    return run


def solving(size, source, flags="", **options):
    def python():
        tdsim.solve(tdsim.load(source, **options))

    return Task(size, python, f"solve {source} {flags}", lambda window: window.opening(source))


def running(size, source):
    return Task(size, lambda: trained(source), f"run {source} --no-cures", lambda window: window.running(source))


def comparing(size, source):
    def python():
        tdsim.compare(tdsim.load(source)).summary()

    return Task(size, python, f"compare {source}", lambda window: window.comparing(source))


def saved(exp, text=""):
    exp.save(path := Path("task.toml"))
    path.write_text(path.read_text("utf-8") + text, "utf-8")
    return str(path)


def solve_coins(scale):
    exp = named(f"coins-{side(8, scale)}")
    return solving(f"{exp.world.size:,} states", saved(exp))


def learn_coins(scale):
    exp = named(f"coins-{side(8, scale)}")
    return running(f"{exp.world.size:,} states", saved(exp.replace(episodes=5000)))


def table_with_variables(scale):
    count = side(30, scale)

    def outcomes(state, at):
        moved = *state[:at], (state[at] + 1) % (count, count, 5)[at], *state[at + 1 :]
        return [(0.8, moved, float(moved[0] == moved[1]), False), (0.2, state, 0.0, False)]

    exp = tdsim.build(start=[(0, 0, 0)], actions=[0, 1, 2], outcomes=outcomes, discount=0.9)
    return solving(f"{exp.world.size:,} states", saved(exp))


def maze_cells(scale):
    return np.array([list(row) for row in named(f"maze-{side(31, scale) | 1}").world.rows])


def map_with_legend(scale):
    cells = maze_cells(scale)
    Path("maze.txt").write_text(f"maze = {np.where(cells == '#', 1, np.where(cells == 'G', 3, 0)).tolist()}")
    legend = {"1": "wall", "0": "floor", "3": "goal"}
    return solving(f"{cells.size:,} cells", "maze.txt", "--legend 1=wall,0=floor,3=goal", legend=legend)


def workbook(scale):
    cells, book = maze_cells(scale), openpyxl.Workbook()
    for row in cells.tolist():
        book.active.append(row)
    book.save("maze.xlsx")
    return solving(f"{cells.size:,} cells", "maze.xlsx")


def arrays(scale):
    rng, count = np.random.default_rng(0), side(150, scale)
    np.savez("model.npz", P=rng.dirichlet(np.ones(count), (4, count)), R=rng.normal(size=(count, 4)))
    return solving(f"{4 * count**2:,} transitions", "model.npz")


def log_of_samples(scale):
    rng, count = np.random.default_rng(0), 50_000 * scale
    states = rng.integers(100 * scale, size=count)
    rows = states, rng.integers(4, size=count), states % 3, (states + rng.integers(5, size=count)) % (100 * scale)
    np.savetxt("log.csv", np.transpose(rows), "%d", ",", header="s,a,r,sp", comments="")
    return solving(f"{count:,} rows", "log.csv")


def changes(scale):
    exp, count = named("slippery-20").replace(episodes=5000), 10 * scale
    timed = [{"episode": 4000 * at // count, "slip": 0.1 + at % 7 / 50} for at in range(count)]
    return running(f"{count} changes", saved(exp.with_changes(timed)))


def method(name):
    def task(scale):
        return running(f"{2000 * scale:,} episodes", saved(tdsim.load("cliff", method=name, episodes=2000 * scale)))

    task.__name__ = name
    return task


def side_by_side(scale):
    others = tuple({"method": name} for name in ("sarsa", "expected-sarsa", "double-q"))
    source = saved(replace(named("slippery-20").replace(episodes=5000 * scale), learners=others))
    return Task(f"4 × {5000 * scale:,} episodes", None, "", lambda window: window.running(source))


def presenting(scale):
    source = saved(named(f"slippery-{side(12, scale)}"))
    return Task(f"{side(12, scale) ** 2:,} cells", None, "", lambda window: window.presenting(source))


def practice(scale):
    source = saved(named(f"slippery-{side(12, scale)}"))
    return Task(f"{side(12, scale) ** 2:,} cells", None, "", lambda window: window.practising(source))


def cure(scale):
    exp = named(f"maze-{side(15, scale) | 1}")
    source = saved(exp.with_world(replace(exp.world, step_reward=0)).replace(episodes=100, max_steps=200 * scale))

    def python():
        assert tdsim.diagnose(trained(source))

    return Task(f"{exp.world.size:,} cells", python, f"run {source}", lambda window: window.curing(source))


def script(episodes):
    Path("train.py").write_text(SCRIPT.format(episodes=episodes, **TABLES["array"]))
    return Path("train.py").absolute()


def watch_script(scale):
    path = script(1000 * scale)

    def python():
        run = tdsim.Run(open_script(path))
        while not run.driver.finished:
            run.advance(steps=20_000)

    return Task(f"{1000 * scale:,} episodes", python, "", lambda window: window.watching(path))


def check_script(scale):
    path = script(1000 * scale)
    size = f"{1000 * scale:,} episodes"
    return Task(size, lambda: tdsim.check(path), "check train.py", lambda window: window.checking(path))


def marking(scale):
    Path("class").mkdir(exist_ok=True)
    for number in range(4 * scale):
        Path(f"class/{number}.py").write_text(SCRIPT.format(episodes=300 + number, **TABLES["array"]))
    return Task(f"{4 * scale} files", None, "check class --csv marks.csv", None)


def worksheets(scale):
    command = f"worksheet cliff --variants {30 * scale} --output sheets.pdf"
    return Task(f"{30 * scale} variants", None, command, lambda window: window.making_worksheets(30 * scale))


def figure(scale):
    exp = tdsim.load("figure-7.2")
    exp = replace(exp, comparison={**exp.comparison, "seeds": 100 * scale})
    return comparing(f"{100 * scale:,} seeds", saved(exp))


def sweep_of_a_family(scale):
    exp = tdsim.load("gambler", method="value-iteration")
    vary = {"heads": np.linspace(0.2, 0.45, 4 * scale).round(4).tolist()}
    return comparing(f"{4 * scale} values", saved(replace(exp, comparison={"seeds": 1, "vary": vary})))


def picture(kind):
    def task(scale):
        source = saved(named(f"slippery-{side(12, scale)}"))
        return Task(
            f"{side(12, scale) ** 2:,} cells",
            lambda: tdsim.picture(trained(source)).save(f"a.{kind}"),
            f"run {source} --no-cures --plot a.{kind}",
            lambda window: window.exporting(source, f"a.{kind}"),
        )

    task.__name__ = f"picture_as_{kind}"
    return task


def steps_as_csv(scale):
    run = trained("cliff", episodes=6000)
    return Task(f"{10_000 * scale:,} steps", lambda: run.to_csv(table="steps", last=10_000 * scale), "", None)


TASKS = (
    *(solve_coins, learn_coins, table_with_variables, changes),
    *(map_with_legend, workbook, arrays, log_of_samples),
    *map(method, ("tree-backup", "off-policy-mc", "actor-critic", "reinforce")),
    *(side_by_side, presenting, practice, cure, watch_script, check_script, marking, worksheets),
    *(figure, sweep_of_a_family, picture("png"), picture("pdf"), steps_as_csv),
)
