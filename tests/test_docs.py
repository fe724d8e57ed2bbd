"""The manual's examples work."""

import re
from pathlib import Path

import pytest

import tdsim
from tdsim.files.assets import presets
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.settings.reference_page import page
from tests.helpers import greedy_walk

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def examples(language):
    return [
        pytest.param(code, id=name)
        for name, text in sorted(PAGES.items())
        for code in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    ]


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code, names)
    assert "tdsim" in names and all(run.steps > 0 for run in names.values() if isinstance(run, tdsim.Run))


@pytest.mark.parametrize("text", examples("toml"))
def test_file_examples_train(text, written):
    run = tdsim.Run(tdsim.load(written(text)))
    run.advance(episodes=3)
    assert len(run.returns) == 3


def test_the_page_of_settings_is_current():
    assert PAGES["settings.md"] == page()


def test_each_method_and_each_preset_is_on_its_page():
    for name, listed in (("methods.md", METHODS), ("presets.md", presets())):
        assert [each for each in listed if f"`{each}`" not in PAGES[name]] == []


def test_the_debuggers_walk_through_is_true(written):
    (text,) = re.findall(r"```toml\n(.*?)```", PAGES["debugger.md"], re.DOTALL)
    run = tdsim.Run(tdsim.load(written(text)), compiled=False)
    run.advance()
    assert run.cut_off.mean() > 0.5 and run.returns[run.cut_off].mean() > 50
    assert run.q[7, 0] == pytest.approx(2 / (1 - 0.95**2), abs=0.01)
    assert greedy_walk(run.experiment.world, run.q)[-1] != (2, 4) and "loop" in tdsim.diagnose(run)[0].title
    run.edit(tdsim.load(written(text.replace("reward = 2", "reward = 0"))).world)
    run.advance()
    assert greedy_walk(run.experiment.world, run.q)[-1] == (2, 4)
