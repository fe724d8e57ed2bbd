"""Figures with panels: from the menu, made by the user, and on the command line."""

import gc
import shlex
import tomllib
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import tdsim
from tdsim.cli import compare, main
from tdsim.files import shells
from tdsim.gui.app.window import MainWindow
from tdsim.gui.compare import figures_page
from tdsim.gui.views.charts.ticks import logarithmic_ticks
from tdsim.gui.widgets import theme
from tdsim.lab import recipes
from tdsim.lab.comparing.arms import plan_for
from tests.gui.exporting import export, pixels
from tests.gui.user import LEFT_BUTTON, User, near, pixels_of
from tests.test_docs import PAGES, ROOT


def finished(user):
    page = user.window.compare
    user.wait(lambda: page.layout() and page.settled and not page.runner.running and page.results.digest)
    return page.results


def option(user, text):
    button = user.control("view_options")

    def pick():
        (item,) = (item for item in button.menu().actions() if item.text().startswith(text))
        QTest.mouseClick(button.menu(), LEFT_BUTTON, pos=button.menu().actionGeometry(item).center())

    QTimer.singleShot(0, pick)
    QTest.mouseClick(button, LEFT_BUTTON)
    user.wait(lambda: not button.menu().isVisible())
    user.focus()
    return finished(user)


def test_a_figure_opens_runs_moves_with_a_setting_and_opens_in_the_debugger(opened, qtbot, tmp_path):
    user = opened()
    user.window.findChild(QAction, "figure-3.5").trigger()
    results = finished(user)
    values, policy = results.figure.views
    user.wait(values.isVisible)
    assert values.world_views[0].shown.overlay.v[1] == pytest.approx(24.4, abs=0.05)
    before = pixels_of(policy)
    user.type("learn_discount", 0.5)
    user.press("Space")
    finished(user)
    assert values.world_views[0].shown.overlay.v[1] == pytest.approx(10 / (1 - 0.5**5))
    assert (pixels_of(policy) != before).any(axis=-1).sum() > 200
    export(user, "Figure", "figure.png")
    assert (
        near(np.array(pixels(tmp_path / "figure.png"), int)[..., :3], theme.LIGHT.accent, 30).sum() > 2000
    )  # the arrows
    user.click("Open Lowest Run")
    other = User(qtbot, user.window.findChild(MainWindow))
    other.wait(lambda: other.snapshot and other.snapshot.steps == 300)
    assert other.window.modes.choice == "Learn" and other.snapshot.v[1] == pytest.approx(10 / (1 - 0.5**5))


def test_no_view_keeps_the_results_of_a_closed_experiment(opened):
    user = opened()
    user.window.findChild(QAction, "figure-3.5").trigger()
    results = finished(user)
    for view in ("Curves", "Values", "Policies"):
        user.click(view, results)
    result = weakref.ref(results.digest.result.arms[0])
    user.window.findChild(QAction, "figure-3.2").trigger()
    finished(user)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert result() is None


def test_a_user_makes_a_figure_from_views_and_saves_it(opened, tmp_path):
    user = opened("random-walk", episodes=30)
    user.click("Compare")
    user.type("seeds", 3)
    user.click("More")
    user.type("compare_after", "0, ten")
    assert "whole number" in user.window.compare.plan.refusal.text()
    user.type("compare_after", "0, 10")
    user.choose("measure", "RMS error")
    user.press("Space")
    results = finished(user)
    assert not results.views.buttons["Figure"].isVisible()

    def middle():
        return np.nonzero(near(pixels_of(results.lines.chart)[:, 380:420], theme.series(0), 40))[0].mean()

    before = middle()
    option(user, "Logarithmic Horizontal")
    assert middle() < before - 30  # it now shows an earlier episode, whose error is higher
    option(user, "Add This View")
    user.click("Values")
    assert results.values.world_views[0].shown.overlay.v[3] == 0.5
    option(user, "Values as Lines")
    option(user, "Add This View")
    assert results.views.choice == "Figure" and not user.window.compare.runner.outdated
    assert all(near(pixels_of(results.figure.views[1].chart), theme.series(at), 30).any() for at in range(3))
    user.answering(user.naming("mine"))
    user.press("Ctrl+S")
    assert tomllib.loads((tmp_path / "mine.toml").read_text(encoding="utf-8"))["compare"]["panels"] == [
        {"view": "curves", "measure": "distance", "log_x": True},
        {"view": "values", "draw": "lines"},
    ]
    option(user, "Remove Panel 1")
    assert len(results.figure.views) == 1
    user.press("Ctrl+Z")
    assert len(finished(user).figure.views) == 2


def test_the_command_draws_a_figure_with_a_title_and_a_size(qapp, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["compare", "figure-4.1", "--plot", f"{out}.png", "--size", "900x500", "--subtitle", ""]) == 0
    assert pixels(tmp_path / "out.png").size == (1800, 1000)
    assert main(["compare", "figure-4.3", "--plot", f"{out}.svg", "--title", "<b>Mine</b>"]) == 0
    text = (tmp_path / "out.svg").read_text(encoding="utf-8")
    assert "&lt;b&gt;Mine" in text and "Figure 4.3" not in text and "Optimal stakes" in text
    for flags, cause in ((["--size", "big"], "800x500"), (["--title", "A"], "--plot"), (["--panel", "view=v"], "view")):
        assert main(["compare", "figure-4.1", *flags]) == 2 and cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"seeds": 3, "state": [0, 2], "after": [2, 5], "vary": {"epsilon": [0, 0.5]}},
        {"arms": [{"label": "A b", "n": [2, 4]}], "panels": [{"title": 'A "b"', "y_range": [-1, 0.5], "log_y": True}]},
        {"after": [], "panels": []},
    ],
)
def test_a_copied_command_asks_for_the_same_figure(changes, written, monkeypatch):
    monkeypatch.setattr(shells, "WINDOWS", False)  # the command is read below as a POSIX shell reads it
    exp = tdsim.load("example-6.2")
    plan = replace(plan_for(exp), **changes)
    command, _, text = recipes.comparison_as_command(exp, plan, "example-6.2").partition(" <<'END_OF_EXPERIMENT'\n")
    _, _, source, *flags = shlex.split(command)
    source = str(written(text.removesuffix("END_OF_EXPERIMENT"))) if text else source
    assert compare._asked(compare._parser().read([source, *flags]))[1] == plan and bool(flags) == bool(changes)


def test_logarithmic_ticks_are_round():
    for low, high, gap, ticks in ((0, 4, 1.5, [1, 100, 1e4]), (0, 1, 0.2, [1, 2, 5, 10]), (1.05, 1.25, 0.1, [12, 16])):
        assert np.power(10, logarithmic_ticks(low, high, gap)) == pytest.approx(ticks)


def test_the_page_of_figures_is_current():
    assert PAGES["figures.md"] == figures_page.page()
    assert len(list((ROOT / "docs" / "figures").glob("*.png"))) == 25
