"""What is handed in."""

import json
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication, QSpinBox

from tdsim.cli import main
from tdsim.gui.widgets.theme import LIGHT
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
        blank = []
        for frame in (0, gif.n_frames - 1):
            gif.seek(frame)
            blank.append(near(np.array(gif.convert("RGB"), int), LIGHT.floor, 6).sum())
        assert gif.n_frames == user.step_count + 1 and blank[0] > 1.5 * blank[1]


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
