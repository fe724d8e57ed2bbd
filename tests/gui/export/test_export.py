"""What is handed in."""

import json
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QSpinBox

import tdsim
from tdsim.cli import main
from tdsim.gui.export.of_run import title_of
from tdsim.gui.widgets.theme import LIGHT
from tdsim.lab.playback.snapshot import snapshot_of
from tests.gui.exporting import export, pixels, table, trigger
from tests.gui.user import near
from tests.helpers import trained

NAMED = """title = "<b>bold</b> & co"
[world]
transitions = [
  { state = "=1+1", action = "<b>", next = "<i>", reward = 1 },
  { state = "<i>", action = "<b>", next = "=1+1", reward = 2 },
]
[run]
max_steps = 5
episodes = 20
"""
CORRIDOR = '[world]\nmap = "S.G"\nmoves = "two"\ndiscount = 0.5\n[world.tiles]\nG = { reward = 8, terminal = true }'


def text_in(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_a_drawing_is_light_all_vector_and_like_the_png(opened, tmp_path, kind):
    user = opened(episodes=60, max_steps=80)
    trigger(user, "theme_dark")
    user.train()
    for name in ("a.png", f"a.{kind}"):
        export(user, "The world and both plots", name)
    png = pixels(tmp_path / "a.png")
    drawing = pixels(tmp_path / f"a.{kind}")
    for colour in (LIGHT.goal, LIGHT.bad, LIGHT.accent, "#440154"):
        places = [np.argwhere(near(np.array(each.resize(png.size), int), colour, 25)) for each in (png, drawing)]
        assert len(places[1]) > 300 and np.abs(np.median(places[0], axis=0) - np.median(places[1], axis=0)).max() < 40
    blurred = [np.array(each.resize((90, 60), Image.Resampling.BOX), int) for each in (png, drawing)]
    assert np.abs(blurred[0] - blurred[1]).mean() < 3 and blurred[0][0, 0].tolist() == [255] * 3
    content = (tmp_path / f"a.{kind}").read_bytes()
    assert b"<image" not in content and b"/Subtype /Image" not in content
    if kind == "svg":
        assert {"Episode", "Return", "RMS error"} <= set(map(str.strip, ElementTree.fromstring(content).itertext()))


def test_names_stay_text(opened, written, tmp_path):
    user = opened(written(NAMED))
    user.train()
    export(user, "The world", "a.svg")
    texts = list(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert {"=1+1", "<b>", "<i>"} <= set(map(str.strip, texts)) and any("<b>bold</b> & co" in text for text in texts)
    assert [row["state"] for row in table(user, "Table", tmp_path / "q.csv")] == ["'=1+1", "<i>"]


def test_episodes_and_a_stretch_of_steps_as_csv(opened, tmp_path):
    def steps_11_to_13(dialog):
        for name, value in (("first_step", 11), ("step_total", 3)):
            user.type(dialog.findChild(QSpinBox, name), value, enter=False)
        user.click("OK", dialog)

    user = opened(episodes=5)
    user.train()
    run = trained(user.experiment, episodes=5)
    assert [float(row["return"]) for row in table(user, "Episodes", tmp_path / "e.csv")] == run.returns.tolist()
    run.seek(10)
    rows = table(user, "Steps", tmp_path / "s.csv", steps_11_to_13)
    assert [(int(row["step"]), float(row["new"])) for row in rows] == [
        (at, run.step().updates[0].new) for at in (11, 12, 13)
    ]


def test_an_animation_goes_from_blank_to_learned(opened, tmp_path):
    user = opened("cleaning-robot", episodes=4)
    user.train()
    user.answering(user.naming("a.gif"))
    trigger(user, "export_animation")
    with Image.open(tmp_path / "a.gif") as gif:
        learned = []  # pixels above the colour bar that have the colour of the highest value
        for frame in (0, gif.n_frames - 1):
            gif.seek(frame)
            learned.append(near(np.array(gif.convert("RGB"), int)[:-36], "#fde725", 25).sum())
        assert gif.n_frames == user.step_count + 1 and learned[0] == 0 and learned[1] > 200


def test_the_clipboard_takes_a_picture_and_recipes_that_repeat_the_screen(opened, capsys):
    user, clipboard = opened(episodes=5), QApplication.clipboard()
    user.choose("method", "SARSA")
    user.train()
    user.press("Ctrl+Shift+C")
    assert clipboard.image().width() > 1000
    trigger(user, "copy_command")
    assert main([*shlex.split(clipboard.text())[1:], "--json"]) == 0
    np.testing.assert_array_equal(np.array(json.loads(capsys.readouterr().out)["q"], float), user.snapshot.q)
    user.type("alpha", 0.3)
    user.canvas.setFocus()
    user.keys("Up Up Right S S")
    trigger(user, "copy_python")
    names = {}
    exec(clipboard.text(), names)
    np.testing.assert_array_equal(names["run"].q, user.snapshot.q)
    trigger(user, "copy_command")
    assert "Copy it as Python" in user.message()
    clipboard.clear()


@pytest.mark.parametrize(("source", "kind"), [("cliff", "png"), ("inventory", "svg"), ("bandit", "pdf")])
def test_the_command_line_draws_a_picture(qapp, tmp_path, source, kind):
    path = tmp_path / f"a.{kind}"
    assert main(["run", source, "--episodes", "50", "--plot", str(path)]) == 0
    picture = np.array(pixels(path), int)
    assert (
        near(picture, LIGHT.accent, 30).sum() > 300
        and (np.ptp(picture[: len(picture) // 2], axis=-1) > 60).mean() > 0.03
    )


def test_the_usual_title_says_how_far_the_run_has_come(written):
    run, titles = tdsim.Run(tdsim.load(written(CORRIDOR))), []
    for _ in range(4):
        titles.append(title_of(snapshot_of(run), "Hall").partition("\n")[0])
        run.step(1)
    ends = "before the first step", "after 1 step", "after 1 episode", "after 1 episode and 1 step"
    assert titles == [f"Hall: Q-learning {end}" for end in ends]


def test_the_worked_update_takes_a_title_a_size_and_a_text_size(opened, written, tmp_path):
    def for_a_slide(dialog):
        assert dialog.width() <= 940 and dialog.height() <= 500
        user.type(dialog.findChild(QLineEdit, "picture_title"), "<i>Mine")
        for name, value in (("picture_width", 800), ("picture_height", 450), ("picture_text", 200)):
            user.type(dialog.findChild(QSpinBox, name), value)
        assert dialog.findChild(QComboBox, "picture_size").currentText() == "Custom"

    user = opened(written(CORRIDOR), alpha=0.25)
    user.keys("Right Right")
    export(user, "The worked update", "usual.png")
    export(user, "The worked update", "slide.svg", for_a_slide)
    export(user, "The worked update", "slide.png")  # the sizes are remembered
    text = text_in(tmp_path / "slide.svg")
    assert "<i>Mine" in text and "Q-learning" not in text and "0 + 0.25 × 8 = 2" in text
    usual, slide = (np.array(pixels(tmp_path / f"{name}.png"), int) for name in ("usual", "slide"))
    heights = [near(picture, LIGHT.accent, 20).any(axis=1).sum() for picture in (usual, slide)]
    assert slide.shape[:2] == (900, 1600) and heights[1] == pytest.approx(2 * heights[0], rel=0.15)


def test_a_world_is_exported_with_its_rules(opened, written, tmp_path):
    user = opened("four-by-three")
    export(user, "The world with its rules", "a.svg")
    text = text_in(tmp_path / "a.svg")
    assert all(part in text for part in ("reward of −0.04", "probability 0.2", "γ = 1", "Wall.", "Goal.", "Pit."))
    assert near(np.array(pixels(tmp_path / "a.svg"), int), LIGHT.goal).sum() > 3000
    user = opened(written(NAMED))
    export(user, "The world with its rules", "b.svg")
    assert "=1+1 <b> <i> 1 1 <i> <b> =1+1 1 2" in text_in(tmp_path / "b.svg")


def test_the_table_of_values_is_copied_and_saved(opened, written, tmp_path):
    user = opened(written(CORRIDOR), alpha=0.25)
    user.keys("Right Right")
    trigger(user, "copy_markdown")
    assert QApplication.clipboard().text().splitlines()[2:] == [
        "| State | Q(left) | Q(right) | V |",
        "| :--- | ---: | ---: | ---: |",
        "| (0, 0) | 0.000 | 0.000 | 0.000 |",
        "| (0, 1) | 0.000 | 2.000 | 2.000 |",
    ]
    QApplication.clipboard().clear()
    user.answering(user.naming("values.tex"))
    trigger(user, "export_table")
    assert r"(0, 1) & $0.000$ & $2.000$ & $2.000$ \\" in (tmp_path / "values.tex").read_text("utf-8").splitlines()
    user.click("Compare")
    trigger(user, "copy_latex")
    assert "no table yet" in user.message()


def test_a_title_names_the_method_once():
    title = title_of(snapshot_of(tdsim.Run(tdsim.load("cliff"))), "Q-learning, seed 1")
    assert title.startswith("Q-learning, seed 1, before the first step\n")
