import errno
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdsim
from tdsim.lab.experiment.experiment import new_experiment
from tdsim.worlds.editing import paint, resize
from tdsim.worlds.generate import empty_room
from tdsim.worlds.tiles import FLOOR, START, WALL, Tile

FORMAT_1 = Path(__file__).with_name("format-1.toml")
TEXT = FORMAT_1.read_text(encoding="utf-8")


def test_saving_changes_only_what_was_changed(tmp_path):
    tdsim.load(FORMAT_1, epsilon=0.4, discount=0.5).save(tmp_path / "mine.toml")
    expected = TEXT.replace("epsilon = 0.2", "epsilon = 0.4").replace("discount = 0.9", "discount = 0.5")
    assert (tmp_path / "mine.toml").read_text(encoding="utf-8") == expected


def test_a_new_file_reads_as_a_person_would_write_it(tmp_path):
    world = paint(empty_room(2, 3), [(0, 1)], Tile("R", reward=2.5))
    new_experiment(world).save(tmp_path / "new.toml")
    assert (tmp_path / "new.toml").read_text() == (
        'format = 1\n\n[world]\ndiscount = 0.99\nstep_reward = -1\nmap = """\nSR.\n..G\n"""\n\n'
        '[world.tiles]\nR = {reward = 2.5}\n\n[agent]\nmethod = "q-learning"\nalpha = 0.5\n'
    )


awkward = st.text("a \"'\\\n\r\t#=é😀\x7f", max_size=8)
rewards = st.floats(allow_nan=False, allow_infinity=False)
tiles = st.sampled_from([FLOOR, WALL, START]) | st.builds(
    Tile, st.sampled_from("G\"'\\=é"), reward=rewards, terminal=st.booleans(), name=awkward
)
strokes = st.lists(st.tuples(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4))), tiles), max_size=5)
LAYOUTS = [
    TEXT,
    'world = { map = "SG" }',
    'world.map = "SG"\nagent.alpha = 1',
    "[world.tiles.X]\n[run]\n[world]\nmap='S'",
]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("edited") / "world.toml"


@pytest.mark.parametrize("layout", LAYOUTS, ids=["tables", "inline", "dotted", "out of order"])
@given(strokes=strokes, notes=awkward, step_reward=rewards, width=st.integers(1, 6))
def test_any_edit_is_saved_exactly_and_comments_stay(scratch, layout, strokes, notes, step_reward, width):
    scratch.write_text("# Mine.\n" + layout, encoding="utf-8")
    exp = tdsim.load(scratch, epsilon=0.3, seed=4)
    world = replace(resize(exp.world, 3, width), step_reward=step_reward, bump_reward=None, slip_weights=None)
    for cells, tile in strokes:
        world = paint(world, cells, tile)
    edited = replace(exp, world=world, notes=notes, title=notes)
    edited.save(scratch)
    assert tdsim.load(scratch) == edited
    assert "# Mine.\n" in scratch.read_text(encoding="utf-8")


def test_a_failed_save_leaves_the_old_file_whole(written, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = written(TEXT)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tdsim.TdsimError, match="cannot be saved: No space left"):
        tdsim.load("cliff").save(path)
    assert path.read_text(encoding="utf-8") == TEXT
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX's")
def test_saving_keeps_links_and_permissions(written, tmp_path):
    path, link = written(TEXT), tmp_path / "link.toml"
    path.chmod(0o640)
    link.symlink_to(path)
    tdsim.load("cliff").save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert tdsim.load(path) == tdsim.load("cliff")
