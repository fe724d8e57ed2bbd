"""Several learners in Learn, presenting, and small screens, through the mouse and the keys."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAction, QFontInfo, QImage, QPainter, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QLabel,
    QScrollArea,
    QStyleOptionComboBox,
)

import tdsim
from tdsim.gui.app.export_commands import ExportCommands
from tdsim.gui.export import pictures
from tdsim.gui.page import Panels
from tdsim.gui.widgets import theme
from tests.gui.user import LEFT_BUTTON, near, pixels_of
from tests.helpers import trained

CORRIDOR = '[world]\nmap = "S...G"\nmoves = "two"\ndiscount = 0.5\n[world.tiles]\nG = { reward = 8, terminal = true }\n'


def command(user, name):
    user.window.findChild(QAction, name).trigger()
    user.settle()


def labels(user):
    return [learner.label for learner in user.window.link.learners]


def tables(user):
    return [learner.snapshot.q for learner in user.window.link.learners]


@pytest.fixture
def pair(opened):
    """Q-learning has had 20 episodes on the cliff, and then SARSA was added."""
    user = opened(episodes=20)
    user.train()
    user.click("Add a Learner")
    user.settle()
    return user


def test_an_added_learner_catches_up_and_each_is_the_run_that_it_would_be_alone(pair):
    user = pair
    assert labels(user) == ["Q-learning", "SARSA"]
    for keys, episodes in (("", 20), ("Space", 40), ("Shift+E Shift+E", 38)):
        user.keys(keys)
        for table, method in zip(tables(user), ("q-learning", "sarsa"), strict=True):
            np.testing.assert_array_equal(table, trained(tdsim.load("cliff", method=method), episodes=episodes).q)
    first, second = (pane.world_view.shown.overlay.scale for pane in user.window.learn.world_card.grid.panes)
    picture = pixels_of(user.window.learn.plots[0].plot)
    assert first == second and all(near(picture, theme.series(place), 20).sum() > 100 for place in (0, 1))


def test_a_click_gives_a_learner_the_panel_and_only_it_takes_a_change(pair):
    user = pair
    assert user.control("method").currentText() == "SARSA"
    QTest.mouseClick(user.control("learner_0"), LEFT_BUTTON, pos=QPoint(40, 12))
    user.settle()
    assert user.control("method").currentText() == "Q-learning"
    user.type("alpha", 0.25)
    user.type("learn_discount", 0.9)
    user.settle()
    assert labels(user) == ["Q-learning, α = 0.5 then 0.25", "SARSA, α = 0.5"]
    assert [each.snapshot.mdp.discount for each in user.window.link.learners] == [0.9, 0.9]
    before = tables(user)
    user.click("Remove", user.control("learner_1"))
    user.settle()
    assert labels(user) == ["Q-learning, α = 0.5 then 0.25"]
    user.keys("Ctrl+Z")
    np.testing.assert_array_equal(tables(user), before)


def test_the_set_is_saved_with_the_file_and_with_the_run(pair, opened, tmp_path):
    user = pair
    user.type("epsilon", 0.3)
    user.keys("E")
    before = tables(user)
    for keys, name in (("Ctrl+S", "pair"), ("Ctrl+Alt+S", "run")):
        user.answering(user.naming(name))
        user.press(keys)
        user.focus()
    assert tdsim.load(tmp_path / "pair.toml").learners == ({"method": "sarsa", "epsilon": 0.3},)
    assert labels(opened(tmp_path / "pair.toml")) == ["Q-learning, ε = 0.1", "SARSA, ε = 0.3"]
    np.testing.assert_array_equal(tables(opened(tmp_path / "run.tdrun")), before)


def test_the_set_goes_to_compare_and_back(pair):
    user = pair
    command(user, "compare_learners")
    user.wait(lambda: user.window.compare.settled)
    result = user.window.compare.results.digest.result
    assert [(arm.label, arm.experiment.method.name) for arm in result.arms] == [
        ("Q-learning", "q-learning"),
        ("SARSA", "sarsa"),
    ]
    user.choose("method", "Dyna-Q")
    user.click("Add the Current Settings")
    user.click("Watch Side by Side")
    user.settle()
    assert user.window.modes.choice == "Learn" and labels(user) == ["Q-learning", "SARSA", "Dyna-Q"]


def test_one_path_several_learners(opened, written):
    user = opened(written(CORRIDOR))
    user.keys("Right Right Ctrl+L")
    user.keys("Right Right")
    learned = {label: table[:4, 1].tolist() for label, table in zip(labels(user), tables(user), strict=True)}
    assert learned == {
        "SARSA": [0, 0, 0, 8],
        "SARSA, n = 3": [0, 2, 4, 8],
        "Incremental MC": [1, 2, 4, 8],
        "SARSA, replay = 200": [1, 2, 4, 8],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[learners]]\nmethod = "sarsa"\n' * 4, "At most 3"),
        ("[[learners]]\nn = 3", r"In \[\[learners\]\]: n cannot be used"),
        ('[view]\nlayer = "W"', "layer cannot be"),
        ('[view]\nplots = ["retrun"]', "return"),
    ],
)
def test_wrong_learners_and_views_are_refused(written, text, message):
    with pytest.raises(tdsim.TdsimError, match=message):
        tdsim.load(written(CORRIDOR + text))


def test_a_file_says_how_it_opens(opened, written):
    path = written(CORRIDOR + '[view]\nlayer = "V"\npath = true\ntrail = false\nspeed = 5\nplots = ["regret"]')
    user = opened(path)
    card, (first, second) = user.window.learn.world_card, user.window.learn.plots
    assert card.view == {"layer": "V", "arrows": True, "numbers": True, "trail": False, "path": True}
    assert (user.window.transport.speed, first.measure, second.isVisible()) == (5, "regret", False)
    user.click("Visits")
    command(user, "keep_view")
    user.press("Ctrl+S")
    assert tdsim.load(path).view["layer"] == "Visits"
    command(user, "lesson-6")
    assert card.view == {"layer": "Q", "arrows": True, "numbers": True, "trail": True, "path": False}


def test_presenting_turns_through_a_folder_with_no_question_and_nothing_lost(opened, written):
    for name in ("1.toml", "10.toml"):
        written(CORRIDOR, name)
    written("[world]", "3.toml")
    user = opened(written(CORRIDOR, "2.toml"), alpha=1)
    user.keys("F11")
    user.focus()
    shown = user.window.presenter.presentation
    assert user.window.isFullScreen() and not user.window.menuBar().isVisible() and shown.page_number.text() == "2 of 4"
    user.keys("Right Right Right Right PgDown")
    assert "could not be opened" in shown.problem.text()
    user.keys("PgDown")
    assert (shown.title.text(), user.snapshot.steps) == ("10", 0) and not shown.problem.isVisible()
    user.keys("PgUp PgUp")
    assert (shown.title.text(), user.snapshot.q[3, 1]) == ("2", 8)
    user.keys("Ctrl+Z")
    assert user.snapshot.steps == 3
    user.keys("PgUp Esc")
    assert not user.window.isFullScreen() and theme.text_size() == theme.TextSize()
    texts = []
    user.answering(lambda box: (texts.append(box.text()), box.reject()))
    assert not user.window.close() and "Other slides have work that is not saved: “2.toml”" in texts[0]


def test_no_text_is_under_18_pixels_when_presenting(opened, monkeypatch):
    user, sizes, draw = opened("lesson-5", episodes=5), set(), QPainter.drawText
    user.train()
    user.keys("F11")
    user.window.showNormal()
    user.window.resize(1280, 720)
    user.focus()

    def note(painter, *arguments):
        if any(isinstance(each, str) and each.isascii() and each.strip() for each in arguments):
            sizes.add(QFontInfo(painter.font()).pixelSize())
        return draw(painter, *arguments)

    monkeypatch.setattr(QPainter, "drawText", note)
    shown = user.window.presenter.presentation
    for keys in ("S", "U", "U"):
        user.keys(keys)
        shown.grab()
        widgets = [each for kind in (QLabel, QAbstractButton, QComboBox) for each in shown.findChildren(kind)]
        sizes |= {QFontInfo(each.font()).pixelSize() for each in widgets if each.isVisible()}
    assert min(sizes) >= 18 and user.window.size().toTuple() == (1280, 720)
    user.keys("Esc")


@pytest.mark.parametrize(("method", "key"), [("actor-critic", "S S S"), ("reinforce", "E")])
def test_a_long_update_fits_a_projector(opened, method, key):
    user = opened("lesson-17", method=method)
    user.keys("F11")
    user.window.showNormal()
    user.window.resize(1280, 720)
    user.focus()
    user.keys(f"U U {key}")
    panel = user.window.presenter.presentation.step
    assert panel.isVisible() and "H&nbsp;right" in panel.sums.text()
    user.qtbot.wait(200)  # the text shrinks a pixel at a time
    user.wait(lambda: panel.findChild(QScrollArea).verticalScrollBar().maximum() == 0)
    user.keys("Esc")


def test_a_first_step_shows_its_update_and_what_it_chose_from_until_the_run(opened):
    user = opened("cliff", episodes=3)
    user.keys("F11")
    user.focus()
    user.keys("Left Down")  # two bumps at the start, with α = 0.5 and γ = 1
    shown = user.window.presenter.presentation
    assert shown.step.isVisible() and not shown.plot.isVisible()
    text = QTextDocumentFragment.fromHtml(shown.step.sums.text()).toPlainText()
    assert " ".join(text.split()).startswith("Next Q ↑ 0 → 0 ↓ 0 ← −0.5 Target")
    user.keys("Space")
    assert shown.plot.isVisible() and not shown.step.isVisible()
    user.click("More")
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT_BUTTON, pos=menu.actionGeometry(shown.findChild(QAction, "toggle_path")).center())
    assert user.window.learn.world_card.display.path
    user.window.presenter.stop()


def test_the_pane_of_a_learner_that_has_gone_does_nothing(opened):
    user = opened("cliff")
    user.keys("Ctrl+T")
    panes, document = user.window.learn.world_card.grid.panes, user.window.document
    document.open(tdsim.load("windy"), "windy")
    for pane in reversed(panes):
        QTest.mouseClick(pane, LEFT_BUTTON)
        pane.header.findChild(QAbstractButton).click()
    user.settle()
    assert (len(document.workspace.learners), document.workspace.selected, document.modified) == (1, 0, False)


def test_a_slide_keeps_its_speed_to_itself(opened):
    user = opened("cliff")
    user.keys("F11 PgDown")
    assert user.window.transport.speed == user.experiment.view["speed"] != 500
    user.keys("PgUp Esc")
    assert user.window.transport.speed == 500


def test_the_first_settings_need_no_scrolling_on_a_laptop(opened):
    user = opened("cliff")
    user.window.resize(1280, 690)
    user.focus()
    pixels_of(panel := user.window.learn.method_panel)
    assert panel.findChild(QScrollArea).verticalScrollBar().maximum() == 0
    user.click("MORE SETTINGS")
    user.type("seed", 7)
    assert user.experiment.settings["seed"] == 7


@pytest.mark.parametrize("source", ["lesson-5", "inventory"])
def test_every_mode_works_at_960_by_560(opened, source):
    user = opened(source)
    user.window.resize(960, 560)
    for mode in ("Design", "Learn", "Compare"):
        user.click(mode)
        QApplication.processEvents()
        assert user.window.size().toTuple() == (960, 560)
        for button in user.window.findChildren(QAbstractButton):
            scrolls = any(area.isAncestorOf(button) for area in user.window.findChildren(QScrollArea))
            if button.isVisible() and not scrolls and button.text():
                assert user.window.rect().contains(QRect(button.mapTo(user.window, QPoint()), button.size()))
                assert (
                    button.width() >= button.fontMetrics().horizontalAdvance(button.text())
                    or not button.icon().isNull()
                )


def test_panels_fold_and_are_remembered_and_the_world_takes_their_room(opened):
    user = opened()
    (panels,), width = user.window.learn.findChildren(Panels), user.canvas.width()
    QTest.mouseClick(panels.handle(1), LEFT_BUTTON)
    user.keys("Shift+F9")
    assert user.canvas.width() > width + 500
    again = opened()
    assert again.canvas.width() == user.canvas.width()
    again.keys("F9 Shift+F9")
    assert again.canvas.width() == width


def test_the_text_size_is_remembered(opened):
    user = opened()
    usual = user.control("alpha").fontMetrics().height()
    command(user, "text_size_150")
    assert opened().control("alpha").fontMetrics().height() > 1.35 * usual
    command(user, "text_size_100")
    assert user.control("alpha").fontMetrics().height() == usual


def test_a_picture_of_all_learners_names_each(pair, tmp_path):
    user = pair
    make = user.window.findChild(ExportCommands)._offer().figures["The worlds of all learners"]
    pictures.save(make, tmp_path / "all.svg")
    svg = (tmp_path / "all.svg").read_text(encoding="utf-8")
    assert all(text in svg for text in ("2 learners after 20 episodes", "Q-learning", "SARSA"))
    user.keys("Ctrl+T")
    make = user.window.findChild(ExportCommands)._offer().figures["The worlds of all learners"]
    pictures.save(make, tmp_path / "slide.png", style=pictures.PictureStyle(size=(1280, 720), text_scale=1.5))
    assert QImage(str(tmp_path / "slide.png")).size().toTuple() == (2560, 1440)


def test_no_stray_key_replaces_a_set_of_learners(pair):
    user = pair
    user.keys("Ctrl+T")
    user.click("Remove", user.control("learner_2"))
    user.settle()
    user.keys("Up")
    assert user.window.document.timeline.interventions
    user.keys("Ctrl+Z")
    QTest.keyClick(user.window.picker.box, Qt.Key.Key_Down)
    user.window.picker.box.hidePopup()
    assert labels(user) == ["Q-learning", "SARSA"] and user.window.document.modified


def test_no_number_field_is_cut_off_by_large_text_on_a_small_screen(opened):
    user = opened()
    command(user, "text_size_150")
    user.window.resize(960, 560)
    pixels_of(user.window)
    QApplication.processEvents()
    box = user.control("alpha")
    assert box.visibleRegion().boundingRect().width() == box.width()
    command(user, "text_size_100")


def test_a_discount_changed_in_compare_leaves_learn_alone(opened):
    user = opened()
    user.keys("E")
    user.click("Compare")
    user.type(user.window.compare.method_panel.findChild(QDoubleSpinBox, "learn_discount"), 0.5)
    experiment = user.window.document.experiment
    assert (experiment.world.discount, experiment.comparison["settings"]) == (1, {"discount": 0.5})
    assert not user.window.document.timeline.interventions


def test_a_title_that_is_too_long_for_its_box_ends_with_an_ellipsis(opened):
    user, option = opened("lesson-4"), QStyleOptionComboBox()
    user.window.resize(960, 560)
    QApplication.processEvents()
    user.window.picker.box.initStyleOption(option)
    assert option.currentText.startswith("4. What") and option.currentText.endswith("…")
