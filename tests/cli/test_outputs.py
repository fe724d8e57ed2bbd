"""Outputs that cannot be written. Tests may run as root, so the failures are simulated."""

import errno
import os
import sys
from pathlib import Path

import pytest

from tdsim.cli import compare, main, run

COMMANDS = {
    "run": ("run cliff --episodes 2", {"--save": "a.tdrun", "--csv": "a.csv", "--plot": "a.svg"}),
    "compare": (
        "compare cliff --episodes 2 --seeds 2 --vary alpha=0.1,0.5",
        {"--csv": "a.csv", "--curves-csv": "b.csv", "--summary-csv": "c.csv", "--plot": "a.svg"},
    ),
}
OUTPUTS = [(command, name) for command, (_, files) in COMMANDS.items() for name in files.values()]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)


def words_of(command):
    words, files = COMMANDS[command]
    return [*words.split(), *(word for pair in files.items() for word in pair)]


def written_files():
    return {path.name for path in Path().iterdir()}


def refuse(monkeypatch, method, when):
    usual = getattr(Path, method)

    def refusing(path, *given, **more):
        if when(path, *given):
            raise PermissionError(errno.EACCES, "Permission denied")
        return usual(path, *given, **more)

    monkeypatch.setattr(Path, method, refusing)


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.delattr(run, "_train")
    monkeypatch.delattr(compare, "_carry_out")


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_a_locked_file_is_found_before_the_work(no_work, monkeypatch, capsys, command, name):
    Path(name).write_text("old")
    with monkeypatch.context() as patch:
        refuse(patch, "open", lambda path, *_: path.name == name)
        assert main(words_of(command)) == 2
    assert f"{name}: cannot be saved: Permission denied" in capsys.readouterr().err
    assert written_files() == {name} and Path(name).read_text() == "old"


@pytest.mark.parametrize("command", COMMANDS)
def test_a_read_only_folder_is_found_before_the_work(no_work, monkeypatch, capsys, tmp_path, command):
    refuse(monkeypatch, "open", lambda path, *_: path.parent == tmp_path)
    assert main(words_of(command)) == 2 and "Permission denied" in capsys.readouterr().err


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_a_file_that_fails_after_the_work_costs_nothing_else(monkeypatch, capsys, command, name):
    refuse(monkeypatch, "replace", lambda _, target: Path(target).name == name)
    assert main(words_of(command)) == 2
    out, err = capsys.readouterr()
    assert "2 episodes" in out and f"{name}: cannot be saved" in err
    assert written_files() == set(COMMANDS[command][1].values()) - {name}


@pytest.mark.parametrize(("code", "status"), [(errno.ENOSPC, 2), (errno.EPIPE, 0)])
@pytest.mark.parametrize("command", [*COMMANDS, "solve"])
def test_a_report_that_cannot_be_printed_costs_no_file(monkeypatch, capsys, command, code, status):
    def write(_):
        raise OSError(code, os.strerror(code))

    with Path(os.devnull).open("w") as stdout, monkeypatch.context() as patch:
        stdout.write = write
        patch.setattr(sys, "stdout", stdout)
        assert main(words_of(command) if command in COMMANDS else ["solve", "cliff"]) == status
    assert ("The report cannot be printed" in capsys.readouterr().err) == (status == 2)
    assert command == "solve" or written_files() == set(COMMANDS[command][1].values())
