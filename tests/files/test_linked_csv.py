"""An experiment file that names a CSV file, which other programs may change."""

import errno
import os
import zipfile
from pathlib import Path

import pytest

import tdsim
from tdsim.files import saving
from tdsim.lab.experiment.reading import from_texts
from tests.worlds.typing_in import set_cells

CSV = "state,action,next,reward\na,go,end,{}\n"
TOML = "[world]\nterminal = ['end']\ntransitions = '{}'\n"


@pytest.fixture
def sheet(written):
    return written(CSV.format(1), "model.csv")


@pytest.fixture
def path(written, sheet):
    return written(TOML.format("model.csv"))


@pytest.fixture
def elsewhere(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    return tmp_path / "elsewhere" / "copy.toml"


def reward_in(path):
    return tdsim.load(path).world.rows[0].reward


def with_reward(exp, reward):
    return exp.with_world(set_cells(exp.world, {(0, 4): str(reward)}))


def test_the_link_outlives_a_change_by_another_program(path, sheet):
    exp = tdsim.load(path)
    assert exp.save(path) == ()
    sheet.write_text(CSV.format(2))
    for alpha, target in ((0.3, path), (0.4, path), (0.5, path.with_name("copy.toml"))):
        (notice,) = exp.replace(alpha=alpha).save(target)
        assert "model.csv was changed by another program" in notice
        assert (reward_in(target), tdsim.load(target).settings["alpha"]) == (2, alpha)
    assert sheet.read_text() == CSV.format(2)


@pytest.mark.parametrize("trouble", ["missing", "locked", "not UTF-8"])
def test_the_link_outlives_a_csv_that_cannot_be_read(path, sheet, monkeypatch, trouble):
    exp, usual = tdsim.load(path, alpha=0.3), Path.open

    def locked(file, *how, **more):
        if file.name == sheet.name:
            raise PermissionError(errno.EACCES, "Permission denied")
        return usual(file, *how, **more)

    if trouble == "missing":
        sheet.unlink()
    elif trouble == "locked":
        monkeypatch.setattr(Path, "open", locked)
    else:
        sheet.write_bytes(b"\xff")
    for _ in range(2):
        assert "will not open until" in exp.save(path)[0]
        assert "transitions = 'model.csv'" in path.read_text() and sheet.exists() == (trouble != "missing")


def test_a_new_file_does_not_name_a_missing_csv(path, sheet):
    exp, copy = tdsim.load(path), path.with_name("copy.toml")
    sheet.unlink()
    assert "now saved in copy.toml" in exp.save(copy)[0] and reward_in(copy) == 1


@pytest.mark.parametrize("theirs", [1, 2])
def test_rows_edited_here_end_the_link_with_one_notice(path, sheet, theirs):
    exp = with_reward(tdsim.load(path), 3)
    sheet.write_text(CSV.format(theirs))
    (notice,) = exp.save(path)
    assert "does not use it" in notice and ("Another program" in notice) == (theirs == 2)
    assert (reward_in(path), sheet.read_text(), exp.save(path)) == (3, CSV.format(theirs), ())


@pytest.mark.parametrize("theirs", [1, 2])
def test_another_folder_gets_the_rows_that_are_open(path, sheet, elsewhere, theirs):
    exp = tdsim.load(path)
    sheet.write_text(CSV.format(theirs))
    elsewhere.with_name("model.csv").write_text(CSV.format(9))
    (notice,) = exp.save(elsewhere)
    assert ("Another program" in notice) == (theirs == 2)
    assert (reward_in(elsewhere), reward_in(path)) == (1, theirs)


def test_a_link_to_a_copy_in_another_folder_stays_too(path, elsewhere):
    exp, copy = tdsim.load(path), elsewhere.with_name("model.csv")
    copy.write_text(CSV.format(1))
    assert exp.save(elsewhere) == ()
    copy.write_text(CSV.format(2))
    assert exp.save(elsewhere) and reward_in(elsewhere) == 2


def test_the_link_to_a_csv_that_a_save_made_stays(path, monkeypatch):
    monkeypatch.setattr(saving, "MAX_INLINE_ROWS", 0)
    exp = with_reward(tdsim.load(path), 3)
    exp.save(path)
    (made,) = path.parent.glob("world-*.csv")
    made.write_text(CSV.format(4))
    assert "changed by another program" in exp.replace(alpha=0.3).save(path)[0] and reward_in(path) == 4
    assert "does not use it" in with_reward(exp, 5).save(path)[0]
    assert (reward_in(path), made.read_text()) == (5, CSV.format(4))


def test_undoing_an_edit_brings_back_the_csv_that_a_save_removed(path, monkeypatch):
    monkeypatch.setattr(saving, "MAX_INLINE_ROWS", 0)
    with_reward(tdsim.load(path), 3).save(path)
    exp = tdsim.load(path)
    assert with_reward(exp, 4).save(path) == () == exp.save(path)
    assert reward_in(path) == 3 and len(list(path.parent.glob("world-*.csv"))) == 1


def test_recovered_work_keeps_the_link(path):
    recovered = from_texts(tdsim.load(path, alpha=0.3).as_texts("x")["x.toml"], "", {}.__getitem__)
    assert recovered.save(path) == () and tdsim.load(path).table_file == "model.csv"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pipe.csv", "not an ordinary file"),
        ("folder.csv", "not an ordinary file"),
        ("loop.csv", "cannot be read"),
        ("link.csv", "points outside"),
        ("../model.csv", "in the same folder"),
        ("{sheet}", "in the same folder"),
    ],
)
def test_only_an_ordinary_file_in_the_folder_is_opened(sheet, elsewhere, name, message):
    if os.name != "nt":
        os.mkfifo(elsewhere.with_name("pipe.csv"))
        elsewhere.with_name("link.csv").symlink_to(sheet)
        elsewhere.with_name("loop.csv").symlink_to("loop.csv")
    elif name in ("pipe.csv", "link.csv", "loop.csv"):
        pytest.skip("Windows has no pipes in folders, and Wine 8 makes no links")
    elsewhere.with_name("folder.csv").mkdir()
    elsewhere.write_text(TOML.format(name.format(sheet=sheet.as_posix())))
    with pytest.raises(tdsim.TdsimError, match=message):
        tdsim.load(elsewhere)
    tdsim.load(sheet).save(elsewhere)  # which looks at the CSV file that the old file names
    assert reward_in(elsewhere) == 1


@pytest.mark.parametrize("name", ["model.csv", "{sheet}"])
def test_a_saved_run_opens_nothing_outside_itself(sheet, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("a.tdrun", "w") as archive:
        archive.writestr("run.json", '{"format": 2, "interventions": []}')
        archive.writestr("experiment.toml", TOML.format(name.format(sheet=sheet)))
    with pytest.raises(tdsim.TdsimError, match=r"it has no 'model\.csv'|in the same folder"):
        tdsim.load("a.tdrun")
