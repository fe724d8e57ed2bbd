import csv
import json

import pytest

import tdsim
from tdsim.cli import main
from tdsim.lab.checking.scripts import identify_script
from tdsim.lab.checking.textbook import textbook_update
from tdsim.lab.scripts.recording import ScriptRecording
from tdsim.lab.scripts.sources import read_script
from tests.lab.checking.styles import STYLES, as_notebook, text_of
from tests.lab.user_agent.files import STARTER

UPDATE = "        Q[state, action] = Q"
RANDOM_VALUES = ("np.zeros((env.observation_space.n, env.action_space.n))", "np.random.rand(16, 4)")
ONE_STATE = """
import random
import gymnasium as gym
import numpy as np
class Bandit(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)
    P = {0: {arm: [(0.5, 0, arm, True), (0.5, 0, arm + 1, True)] for arm in (0, 1)}}
    def reset(self, seed=None, options=None):
        return 0, {}
    def step(self, arm):
        return 0, arm + random.randrange(2), True, False, {}
env, Q = Bandit(), np.zeros((1, 2))
env.reset()
for pull in range(4000):
    arm = random.randrange(2) if random.random() < 0.2 else int(Q[0].argmax())
    Q[0, arm] += 0.1 * (env.step(arm)[1] - Q[0, arm])
"""


@pytest.mark.parametrize("style", STYLES)
def test_a_right_script_passes_and_is_identified(written, style):
    report = tdsim.check(written(text_of(style), "train.py"))
    assert report.passed, str(report)
    assert (report.method, report.alpha, report.discount) == STYLES[style][1:]
    assert report.found.n == {"n-step": 4, "monte-carlo": None, "mc-prediction": None}.get(style, 1)
    assert report.found.trace_decay == (0.7 if style == "traces" else None)


@pytest.mark.parametrize(
    ("style", "edits", "mistakes", "warning"),
    [
        ("flat", (UPDATE, f"        reward -= terminated and not reward\n{UPDATE}"), [], "own-reward"),
        ("flat", (*RANDOM_VALUES, "randint(0, 4)", "randint(0, 3)"), ["terminal", "left-out"], ""),
        ("function", ("max(table", "min(table", "(1 - lr) * ", ""), ["min", "no-error"], ""),
        (
            "function",
            ("< epsilon", "> epsilon", "(r + discount", "(total + discount"),
            ["total-reward", "not-greedy"],
            "",
        ),
        ("object", ("(not terminated) * ", ""), ["terminal"], ""),
        ("flat", ("terminated or truncated", "truncated"), ["no-reset"], ""),
        ("function", ("if ended or cut", "if cut"), ["no-reset"], ""),
        ("sarsa", ("s, a = s2, a2", "s, a = s2, pick(Q[s2], EPS)"), ["other-action"], ""),
        ("pairs", ("max(row(s2))", "min(row(s2))"), ["min"], ""),
        ("expected", ("p[np.argmax(Q[s2])] +=", "p[np.argmax(Q[s2])] =", "*= 0.98", "*= 1"), ["probabilities"], ""),
        ("function", ("max(table[s2])", "table[s2][int(np.argmax(table[s]))]"), ["same-state"], ""),
        ("pairs", ("max(row(s2))", "row(s2)[pick(row(s), 0)]"), ["same-state"], ""),
        ("double", ("Q1[s2, pick(Q2", "Q2[s2, pick(Q2"), ["double"], ""),
        ("monte-carlo", ("pairs[:t]", "pairs[t + 1 :]"), ["last-visit"], ""),
        ("traces", ("    E[:] = 0\n", ""), ["traces"], ""),
        ("n-step", ("gamma**n", "gamma", "tau == T - 1", "t == T - 1"), ["power", "waiting"], ""),
    ],
)
def test_each_planted_mistake_is_named(written, style, edits, mistakes, warning):
    facts = tdsim.check(written(text_of(style, *edits), "train.py")).facts()
    assert sorted(facts["mistakes"]) == sorted(mistakes), facts["report"]
    assert not warning or warning in facts["warnings"]


def test_a_state_that_is_left_over_from_the_last_episode_is_named(written):
    text = text_of(
        "flat", "    state, info = env.reset()", "    env.reset()", "alpha, gamma,", "state = 0\nalpha, gamma,"
    )
    (mistake,) = tdsim.check(written(text, "train.py")).mistakes
    assert "Use the state that reset returns" in str(mistake)


def test_a_bandit_that_stays_in_its_one_state_needs_no_reset(written):
    report = tdsim.check(written(ONE_STATE, "train.py"))
    assert report.passed and report.alpha == 0.1, str(report)


def test_the_textbook_takes_the_stated_discount_if_the_updates_cannot_tell_it(written):
    report = tdsim.check(written(text_of("function", "0 if ended else", "0 if not ended else"), "train.py"))
    assert report.discount is None and "+ 0.97 ×" in str(report)


def test_what_the_evidence_cannot_tell_is_not_guessed(written):
    """Only the last update of the first success changes anything, and its target has no next value."""
    edits = ("    epsilon = 0.05 +", "    if reward:\n        break\n    epsilon = 1 + 0 *")
    report = tdsim.check(written(text_of("flat", *edits), "train.py"))
    assert report.passed and (report.method, report.alpha, report.discount) == (None, 0.8, None)
    assert "unchecked" in report.facts()["warnings"]


def test_the_textbook_update_of_a_wrong_script_uses_its_parameters(written):
    source = read_script(written(text_of("sarsa", "0.9 * Q[s2, a2] - Q[s, a]", "0.9 * Q[s2, a2]"), "train.py"))
    with ScriptRecording(source) as recording:
        recording.run_to(500)
        found, (step,), (table,) = identify_script(recording), recording.read(399, 400)[0], recording.values_at(399)
    old, ahead = table[step["state"], step["action"]], table[step["next_state"], step["following_action"]]
    assert textbook_update(found, [table], step).new == pytest.approx(old + 0.5 * (step["reward"] + 0.9 * ahead - old))
    assert found.sentence.endswith("It does not subtract the old value.")


def test_a_class_of_students_is_marked_and_a_bad_file_costs_only_its_own_row(tmp_path, capfd):
    files = {
        "a.py": STARTER,
        "b.ipynb": as_notebook(text_of("sarsa")),
        "=c.py": STARTER.replace("next_value = 0.0 if terminated", "next_value = 0.0 if terminated or truncated"),
        "exits.py": text_of("sarsa", "EPS = 0.1", "import os; os._exit(3)"),
        "hangs.py": STARTER.replace("        target =", "        while True: pass\n        target ="),
        "unreadable.py": "def f(:",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    marks, patterns = tmp_path / "marks.csv", [str(tmp_path / each) for each in ("*.py", "*.ipynb", "missing.py")]
    assert main(["check", *patterns, "--csv", str(marks), "--seconds", "4", "--json"]) == 1
    printed = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    rows = list(csv.DictReader(marks.read_text(encoding="utf-8-sig").splitlines()))
    assert [row["file"] for row in rows] == [each["file"] for each in printed]
    assert [(row["passed"], row["mistakes"], row["warnings"], row["method"]) for row in rows] == [
        ("true", "", "cut-off", "q-learning"),
        ("true", "", "", "q-learning"),
        *[("false", "error", "", "")] * 3,
        ("true", "", "", "sarsa"),
        ("false", "error", "", ""),
    ]
    assert "endless loop" in rows[3]["note"] and (printed[5]["alpha"], printed[5]["discount"]) == (0.5, 0.9)
    assert main(["check", str(tmp_path / "=c.py"), "--strict"]) == 1
    assert main(["check", str(tmp_path / "*.txt")]) == 2
    assert main(["check", *patterns, "--csv", str(tmp_path / "a.py")]) == 2
