import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdsim
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import Tile

FORMAT_1 = Path(__file__).with_name("format-1.toml")
TEXT = FORMAT_1.read_text(encoding="utf-8")


def test_format_1_opens_whole():
    exp = tdsim.load(FORMAT_1)
    tiles = (
        Tile("+", reward=2.5, noise=1, name="Coin"),
        Tile("W", wind=(-1, 2), gusts=True),
        Tile("T", goto=(0, 1)),
        Tile("B", goto="start", reward=-10),
        Tile("I", slip=0.5, start=True),
        Tile("E", when="leave", terminal=True),
    )
    weights = (("forward", 0.8), ("stay", 0.15), ("back", 0.05))
    assert exp.world == Grid(("S.W#E", "+TIBG"), tiles, 0.9, "king", -1, -2, 0.1, "other", weights)
    assert (exp.title, exp.notes) == ("Every key", "Some *notes*.\n")
    given = {"method": "sarsa", "alpha": 0.5, "epsilon": 0.2, "episodes": 70, "max_steps": 80, "seed": 9}
    assert given.items() <= exp.settings.items()
    assert exp.replace(method="q-learning").settings["alpha"] == 0.25


def test_defaults(experiment):
    exp = experiment("SG")
    assert (exp.world.discount, exp.world.step_reward, exp.world.slip) == (0.95, 0, 0)
    usual = {"method": "q-learning", "alpha": 0.1, "epsilon": 0.1, "episodes": 500, "max_steps": 1000, "seed": 0}
    assert usual.items() <= exp.settings.items()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.rstrip(),
        TEXT.replace("  S.W#E\n  +TIBG\n", "\n \n\tS.W#E  \n+TIBG\xa0\n\n   "),
    ],
    ids=["byte-order mark", "Windows line ends", "no final newline", "space around the map"],
)
def test_files_as_people_save_them(written, text):
    assert tdsim.load(written(text)) == tdsim.load(FORMAT_1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "line 2: this file has format 2, and this tdsim reads up to 1"),
        ("title =", "titel =", "line 3: Unknown key 'titel'. Did you mean 'title'?"),
        ("discount = 0.9", "discount = 1.5", "line 9: discount must be a number from 0 to 1, not 1.5"),
        ("discount = 0.9", "discount = 0,9", "not valid TOML: .* line 9"),
        ("step_reward = -1", "step_reward = nan", "line 11: step_reward must be a finite number, not nan"),
        ("step_reward = -1", "step_reward = true", "line 11: step_reward must be a finite number, not true"),
        ('"king"', '"kings"', "line 10: moves cannot be 'kings'. Did you mean 'king'?"),
        ("stay = 0.15", "stay = 0.1", "line 15: slip_weights add up to 0.95"),
        ("+TIBG", "+TIB", "line 18: Row 1 of the map has 4 cells and row 0 has 5"),
        ("+TIBG", "+TxBG", "line 18: Unknown symbol 'x' in the map at row 1, column 2"),
        ("S.W#E", "S . W # E", "line 17: .* remove the spaces"),
        ("+TIBG", "." * 501, "line 16: The map is 2 × 501, but the limit is 500"),
        ("reward = -10", "rewrad = -10", "line 26: Unknown key 'rewrad' .* Did you mean 'reward'?"),
        ("reward = -10", 'reward = "ten"', "line 26: Tile 'B': reward must be a finite number"),
        ("reward = -10", "terminal = true", "line 26: Tile 'B': terminal ends the episode, but goto"),
        ("goto = [0, 1]", "goto = [0, 3]", r"line 25: Tile 'T' leads to \(0, 3\), where no agent can stand"),
        ("goto = [0, 1]", "goto = [2, 0]", "line 25: .* outside the map"),
        ("T = {", "S = {", "line 25: The symbol 'S' cannot be redefined"),
        ("T = {", "TT = {", "line 25: A tile's symbol must be one visible character"),
        ("alpha = 0.25", "alpha = -1", "line 40: alpha must be a number from 0 to 1"),
        ("epsilon =", "epsilom =", "line 37: Unknown setting 'epsilom'. Did you mean 'epsilon'?"),
        ("epsilon = 0.2", "seed = 2", r"line 37: seed belongs in \[run\]"),
        ("agent.q-learning", "agent.qlearning", "line 39: .* Did you mean 'q-learning'?"),
        ("gusts = true", "gusts = True", "line 24.* Write true in lower case"),
        ("slip = 0.1", "slip = .1", "line 13.* a digit on each side"),
        ('"sarsa"', "q-learning", 'line 34.* Put text in quotes: "q-learning"'),
        ("seed = 9", "seed = 9\nseed = 8", "line 46.* there twice"),
        ('"+" =', "+ =", "line 23.* no letter in quotes"),
        ("format = 1", 'method = "sarsa"', r"line 2: method belongs in \[agent\]"),
        ("format = 1", "slip = 0", r"line 2: slip belongs in \[world\]"),
        ("slip = 0.1", 'action_order = ["lift"]', "line 13: .* Did you mean 'left'?"),
        ("seed = 9", "seed = 1.5", "line 45: seed must be a whole number"),
    ],
)
def test_a_mistake_is_named_with_its_place(written, old, new, message):
    with pytest.raises(tdsim.TdsimError, match=rf"world\.toml.*{message}"):
        tdsim.Run(tdsim.load(written(TEXT.replace(old, new))))


def test_what_is_no_experiment_at_all(written, tmp_path):
    for source, message in [
        ("clif", "no such file or preset. Did you mean 'cliff'?"),
        (tmp_path, "cannot be read"),
        (written(TEXT.encode("utf-16"), "wide.toml"), "not UTF-8"),
        (written("", "empty.toml"), r"no \[world\] table"),
        (written("#" * 33_000_000, "huge.toml"), "limit of 32 MB"),
    ]:
        with pytest.raises(tdsim.TdsimError, match=message):
            tdsim.load(source)


VALUES = ["[]", "{}", '""', "-1", "1e400", "9" * 400, "true", "[1, [2]]", "1979-05-27", "{ a = 1 }", "[0.5, 1]"]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("mutated") / "world.toml"


def runs_or_is_refused(path, text):
    path.write_text(text, encoding="utf-8")
    with contextlib.suppress(tdsim.TdsimError):
        run = tdsim.Run(tdsim.load(path))
        run.advance(steps=10)
        assert run.steps == 10


@given(st.integers(0, len(TEXT)), st.integers(0, 5), st.text("S#.=[]{}\"'\\\n 0-e,\0é", max_size=3))
def test_a_garbled_file_never_gives_a_traceback(scratch, at, cut, insert):
    runs_or_is_refused(scratch, TEXT[:at] + insert + TEXT[at + cut :])


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_a_value_of_the_wrong_kind_never_gives_a_traceback(scratch, value):
    for found in re.finditer(r'(?<== )(?:"[\w -]+"|[-\d.]+|true|\[.*?\])', TEXT):
        runs_or_is_refused(scratch, TEXT[: found.start()] + value + TEXT[found.end() :])
    for key in ("world", "agent", "run", "world.map", "world.tiles", "world.tiles.X", "world.slip_weights"):
        drawn = "" if key in ("world", "world.map") else 'world.map = "SG"\n'
        runs_or_is_refused(scratch, f"{drawn}{key} = {value}")
