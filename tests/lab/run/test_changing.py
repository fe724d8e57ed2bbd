"""`[[changes]]`. The expected runs are made by hand, with interventions in an experiment that has no changes."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tdsim
from tdsim import Run, TdsimError, loads
from tdsim.cli import main
from tdsim.lab.analysis import evaluator

ROOM = '[world]\ndiscount = 0.5\nslip = 0.2\nmap = """\nS..\n.#G\n"""\n[run]\nmax_steps = 15\nepisodes = 12\n'
OTHER = ROOM.replace("S..\n.#G", "S#.\n..G")
CHANGES = """
[[changes]]
episode = 6
max_steps = 9
alpha = 0.5

[[changes]]
step = 20
map = "S#.\\n..G"
"""
ARMS = """[world]
start = "s"
terminal = "end"
transitions = [
  { state = "s", action = "a", next = "end", reward = 1 },
  { state = "s", action = "b", next = "end", reward = 3 },
]
"""
AGENT = """
import numpy as np
class Agent:
    def __init__(self, states, actions, settings, rng):
        self.q, self.rng = np.zeros((states, actions)), rng
    def choose(self, state):
        return self.rng.integers(4)
    def learn(self, state, action, reward, next_state, terminated, truncated):
        self.q[state, action] += 0.5 * (reward + 0.5 * self.q[next_state].max() - self.q[state, action])
"""


def run_to(experiment, steps):
    run = Run(experiment, compiled=False)
    run.seek(steps)
    return run


def assert_same(run, other):
    assert (run.steps, run.state, run.returns.tolist()) == (other.steps, other.state, other.returns.tolist())
    np.testing.assert_array_equal(run.q, other.q)
    np.testing.assert_array_equal(run.visits, other.visits)
    assert run.experiment.settings == other.experiment.settings
    assert run.experiment.world.rows == other.experiment.world.rows


def by_hand(experiment, episodes=12):
    run = Run(experiment, compiled=False)
    while run.episodes < episodes:
        before = run.episodes
        run.step()
        if before < run.episodes == 6:
            run.change(max_steps=9, alpha=0.5)
        if run.steps == 20:
            run.edit(loads(OTHER).world)
    return run


@pytest.mark.parametrize("method", ["q-learning", "sarsa", "dyna-q", "incremental-mc"])
def test_a_run_makes_them_and_rewinds_over_them(method):
    run = Run(loads(ROOM + CHANGES).replace(method=method), compiled=False)
    run.advance()
    expected = by_hand(loads(ROOM).replace(method=method))
    assert_same(run, expected)
    assert run.interventions == []
    for step in (19, 20, 0, run.steps, 21):
        run.seek(step)
        expected.seek(step)
        assert_same(run, expected)


def test_a_users_agent_meets_them_but_cannot_be_told_another_alpha(written):
    agent = written(AGENT, "agent.py")
    experiment = loads(ROOM + '[[changes]]\nstep = 20\nmap = "S#.\\n..G"\nactions = ["up"]').with_agent(agent)
    run, expected = run_to(experiment, 60), run_to(loads(ROOM).with_agent(agent), 20)
    expected.edit(loads(OTHER).world)
    expected.step(0)
    for step in (60, 10, 40):
        run.seek(step)
        expected.seek(step)
        assert_same(run, expected)
    with pytest.raises(TdsimError, match="change 1: alpha cannot be changed in mid-run"):
        Run(loads(ROOM + CHANGES).with_agent(agent))


@pytest.mark.parametrize("more", [{}, {"initial_spread": 1}])
def test_each_seed_of_a_comparison_makes_them(more):
    experiment = loads(ROOM + CHANGES).replace(**more)
    result = tdsim.compare(experiment, {"method": ["q-learning", "dyna-q"]}, seeds=8, measures=["distance", "regret"])
    for arm in result.arms:
        assert arm.last_world.rows == ("S#.", "..G")
        for seed in (0, 1, 7):
            expected = by_hand(loads(ROOM).replace(seed=seed, **more, **arm.settings))
            assert arm.lengths[seed].tolist() == expected.lengths.tolist()
            assert arm.values("distance")[seed, -1] == pytest.approx(tdsim.measure(expected)["distance"])


def test_what_a_method_has_no_use_for_is_left_out():
    experiment = loads(ROOM + '[[changes]]\nstep = 1\nplanning = 0\nactions = ["up"]\n[[changes]]\nstep = 90\nslip = 0')
    assert experiment.notices == ("Q-learning ignores these parts of [[changes]]: planning.",)
    assert run_to(experiment.replace(method="dyna-q"), 1).experiment.settings["planning"] == 0
    sweeps = run_to(experiment.replace(method="value-iteration"), 80)
    assert not sweeps.simulation.settled
    sweeps.seek(200)
    assert sweeps.simulation.settled and sweeps.v[0] == pytest.approx(0.25)


def test_regret_judges_each_step_in_its_own_world(tmp_path):
    rows = [{"state": "s", "action": name, "next": "end", "reward": pays} for name, pays in (("a", 8), ("b", 3))]
    changes = [{"step": 0, "actions": list("aabbbba")}, {"step": 3, "transitions": rows}]
    experiment = loads(ARMS).with_changes(changes).replace(episodes=7)
    run = run_to(experiment, 7)
    run.save(tmp_path / "a.tdrun")
    assert run.returns.tolist() == [1, 1, 3, 3, 3, 3, 8]
    for each in (run, Run(tdsim.load(tmp_path / "a.tdrun"))):
        assert (tdsim.measure(each)["regret"], tdsim.measure(each)["optimal_actions"]) == (19, pytest.approx(2 / 7))
    (arm,) = tdsim.compare(experiment, seeds=2, measures=["regret"]).arms
    assert arm.values("regret").tolist() == [[2, 4, 4, 9, 14, 19, 19]] * 2


def test_each_earlier_world_is_solved_once_for_regret(monkeypatch):
    solved = []
    monkeypatch.setattr(evaluator, "solve", lambda experiment: solved.append(experiment) or tdsim.solve(experiment))
    changes = [{"episode": at, "step_reward": -at - 1} for at in range(1, 11)]
    tdsim.compare(tdsim.load("cliff", episodes=12).with_changes(changes), seeds=1, measures=["regret"])
    assert len(solved) <= 2 * 11  # once while it is in force, and once afterwards


def test_sarsa_takes_its_next_action_from_the_list():
    text = '[world]\ndiscount = 1\nstep_reward = -1\nmap = "S...G"\n[agent]\nmethod = "sarsa"\nalpha = 1\n'
    run = run_to(loads(text + '[[changes]]\nstep = 0\nactions = ["right", "left", "right", "right"]'), 2)
    right, left = map(run.experiment.world.actions.index, ("right", "left"))
    assert (run.q[0, right], run.q[1, left]) == (-1, -2)


@pytest.mark.parametrize("step", [0, 19, 20, 21, 70])
def test_a_saved_run_makes_no_change_twice(tmp_path, step):
    experiment = loads(
        ROOM + CHANGES + 'actions = ["up", "up"]\nvalues = [{ state = [0, 0], action = "up", value = 9 }]'
    )
    run = run_to(experiment, 80)
    run.seek(step)
    run.save(tmp_path / "a.tdrun")
    saved = tdsim.load(tmp_path / "a.tdrun")
    assert saved.afresh() == experiment
    opened = Run(saved, compiled=False)
    for goal in (step, 120, 5, 20, 100):
        opened.seek(goal)
        assert_same(opened, run_to(experiment, goal))


ACTS = st.one_of(
    st.tuples(st.just("step"), st.none() | st.integers(0, 3), st.none() | st.integers(0, 3)),
    st.tuples(st.just("step"), st.integers(0, 3)),
    st.tuples(st.just("set_value"), st.sampled_from([0, 2]), st.integers(0, 3), st.floats(-9, 9)),
    st.tuples(st.just("move_to"), st.sampled_from([0, 2, 3])),
    st.tuples(st.just("reseed"), st.integers(0, 9)),
    st.tuples(st.just("epsilon"), st.floats(0, 1)),
    st.tuples(st.just("world"), st.sampled_from([OTHER, ROOM.replace("slip = 0.2", "bump_reward = -2")])),
    st.just(("world", ROOM.replace(".#G", ".xG") + "[world.tiles]\nx = { reward = 2, wind = [0, 1] }")),
    st.just(("world", ROOM.replace("slip = 0.2", 'walls = "|..\\n..."'))),
    st.tuples(st.just("wait"), st.integers(1, 25)),
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@example([("step", 0)] * 4, {"trace_decay": 0.5}, True)
@given(st.lists(ACTS, max_size=12), st.sampled_from([{"trace_decay": 0.5}, {"method": "sarsa", "n": 2}]), st.booleans())
def test_kept_interventions_repeat_the_run(acts, method, has_changes):
    text = ROOM + CHANGES + 'actions = ["up", "left", "down"]' if has_changes else ROOM
    run = Run(loads(text).replace(seed=4, **method), compiled=False)
    run.seek(18 if has_changes else 0)
    special = {
        "epsilon": lambda value: run.change(epsilon=value),
        "world": lambda text: run.edit(loads(text).world),
        "wait": lambda steps: run.advance(steps=steps),
    }
    for name, *arguments in acts:
        (special.get(name) or getattr(run, name))(*arguments)
    run.advance(steps=30)
    assert_same(run_to(loads(run.as_experiment().as_texts("a")["a.toml"]), run.steps), run)


def test_a_tables_interventions_are_kept_by_name():
    run = run_to(loads(ARMS), 2)
    run.edit(loads(ARMS.replace("reward = 3", "reward = -3")).world)
    run.set_value(0, 1, 7)
    run.step(1)
    kept = loads(run.as_experiment().as_texts("a")["a.toml"])
    assert kept.changes[0].table["values"] == [{"state": "s", "action": "b", "value": 7}]
    assert_same(run_to(kept, 3), run)


@pytest.mark.parametrize(
    ("keys", "line", "words"),
    [
        ("epsilon = 0", 0, "Add a step or an episode"),
        ("step = 1\nepisode = 2\nepsilon = 0", 2, "both step and episode"),
        ("step = -1\nepsilon = 0", 1, "step must be a whole number"),
        ("step = 1", 1, "changes nothing"),
        ("step = 1\nepsilon = 2", 2, "epsilon must be a number from 0 to 1"),
        ("step = 1\nepsilom = 0", 2, "Did you mean 'epsilon'"),
        ('step = 1\nmethod = "sarsa"', 2, "method cannot be changed in mid-run"),
        ('step = 1\nalpha = "average"', 2, "alpha cannot be changed in mid-run"),
        ("step = 1\nepisodes = 5", 2, "write episode"),
        ('step = 1\nmap = "S.G"', 2, "Its map is 1 × 3, and the world's is 2 × 3"),
        ('step = 1\nmap = """\nS..\n.?G\n"""', 4, "Unknown symbol '?'"),
        ('step = 1\nmap = "...\\n..G"', 2, "no start"),
        ('step = 1\nmap = "Sc.\\n..G"\ntiles.c = { reward = 1, once = true }', 2, "its layers"),
        ('step = 1\nmoves = "king"', 2, "moves"),
        ("step = 1\nterminal = [1]", 2, "which is a grid"),
        ('step = 1\nactions = ["up", "rigth"]', 2, "Did you mean 'right'"),
        ('step = 1\nactions = "up"', 2, "actions must be a list"),
        ("step = 1\nmove_to = [1, 1]", 2, "No agent can act in (1, 1)"),
        ("step = 1\nmove_to = [0, 9]", 2, "no state [0, 9]"),
        ("step = 1\nvalues = [{ value = 1 }]", 2, "needs a state"),
    ],
)
def test_a_bad_change_is_refused_with_its_line(written, keys, line, words):
    before = ROOM + "[[changes]]\nstep = 0\nepsilon = 1\n"
    place = before.count("\n") + 1 + line
    with pytest.raises(TdsimError, match=f"line {place}: In change 2: .*{re.escape(words)}"):
        tdsim.load(written(f"{before}[[changes]]\n{keys}\n"))


def test_save_refuses_a_change_that_no_longer_fits(written):
    path = written(ROOM + CHANGES)
    with pytest.raises(TdsimError, match=r"change 2: Its map is 2 × 3.*remove the change"):
        tdsim.load(path).with_world(loads('[world]\nmap = "S.G"').world).save(path)
    assert path.read_text(encoding="utf-8") == ROOM + CHANGES


def test_save_keeps_each_comment_with_its_table(written):
    tables = "# About the agent.\n[agent]\nalpha = 0.5\n\n# One.\n[[changes]]\nstep = 1\nepsilon = 0\n\n# Two.\n\n"
    two = "[[changes]]\nstep = 2  # soon\nslip = 1\n"
    path = written(f'format = 1\n[world]\nmap = """\nS.G\n###\n"""\n\n{tables}{two}\n# The run.\n[run]\nseed = 1\n')
    old = tdsim.load(path)
    new = old.with_world(replace(old.world, step_reward=-1)).replace(epsilon=0.3)
    new.with_changes([old.changes[1], {"step": 3, "actions": ["up"]}]).save(path)
    text = path.read_text(encoding="utf-8")
    for part in ("step_reward = -1\n\n# About the agent.\n[agent]\n", f"\n# Two.\n\n{two}", "\n\n# The run.\n[run]\n"):
        assert part in text
    assert "# One." not in text
    assert [change.after for change in tdsim.load(path).changes] == [2, 3]


def test_an_environment_follows_the_world():
    env = tdsim.make_env(
        loads('[world]\nmap = "S.G"\n[[changes]]\nstep = 3\nmap = "S#G"\n[[changes]]\nepisode = 2\nmap = "SG."')
    )
    right = env.experiment.world.actions.index("right")
    env.reset(seed=0)
    assert [env.step(right)[0] for _ in range(2)] == [1, 2] and env.P[0][right][0][1] == 1
    env.reset()
    assert [env.step(right)[0] for _ in range(2)] == [0, 0] and env.P[0][right][0][1] == 0
    env.reset()
    assert env.step(right)[:3] == (1, 1, True)


def test_the_command_says_what_changed(written, capsys):
    assert main(["run", str(written(ROOM + CHANGES)), "--steps", "25"]) == 0
    printed = capsys.readouterr().out
    assert "Changed after step 20: another map" in printed and "stopped before 1 change" in printed


@pytest.mark.parametrize(
    ("name", "step", "paths"), [("blocking-maze", 1000, (10, 16)), ("shortcut-maze", 3000, (16, 10))]
)
def test_the_books_changing_mazes(name, step, paths):
    run = Run(tdsim.load(name))
    for steps, path in zip((step - 1, step), paths, strict=True):
        run.seek(steps)
        assert tdsim.solve(run.experiment).start_value == pytest.approx(0.95 ** (path - 1))
    (arm,) = tdsim.compare(tdsim.load(name), seeds=10).arms
    assert 16 <= np.median(arm.lengths[:, -20:]) <= 20  # both end on the long way


def test_a_familys_parameters_change_and_its_states_are_lists():
    text = '[world]\nfamily = "gambler"\n[world.parameters]\ngoal = 4\n'
    run = run_to(loads(text), 3)
    run.edit(loads(text + "heads = 1").world)
    run.move_to(2)
    run.advance(steps=20)
    kept = loads(run.as_experiment().as_texts("a")["a.toml"])
    assert kept.changes[0].table["move_to"] == [2]
    assert run_to(kept, 3).experiment.world == run.experiment.world
    np.testing.assert_array_equal(run_to(kept, 23).q, run.q)
