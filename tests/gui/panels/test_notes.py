"""No text of a file makes Qt open another file."""

import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent, QImage, QTextCursor
from PySide6.QtWidgets import QApplication, QGraphicsView, QLabel, QToolTip, QWidget

from tests.gui.designing import design
from tests.gui.user import near, pixels_of

PICTURES = [
    "![a]({path})",
    "![a]({name})",
    "![a]({url})",
    '![](<{path}> "title")',
    "![a][b]\n\n[b]: {path}",
    "| x |\n|---|\n| ![a]({path})![a]({path}) |",
    "[![a]({path})](https://example.org)",
    "# ![a]({path})\n\n> - **![a ![b]({path})]({path})**",
    '<img src="{path}">',
    '<table background="{path}"><tr><td>a</td></tr></table>',
]
MAGENTA = "#ff00ff"
# Opening a pipe to write returns only once something has opened it to read. Closing it lets that reader go on.
WATCHER = (
    "import sys\nprint(flush=True)\nwhile True:\n    with open(sys.argv[1], 'w'):\n        print('opened', flush=True)"
)


def with_notes(notes):
    return f"notes = '''\n{notes}'''\n[world]\nmap = 'SG'"


def every_picture(path):
    return "\n\n".join(PICTURES).format(path=path, name=path.name, url=path.as_uri())


def shown_notes(user):
    user.click("Notes")
    return user.window.learn.side.notes


def point_at(widget, point):
    QApplication.sendEvent(widget, QHelpEvent(QEvent.Type.ToolTip, point, widget.mapToGlobal(point)))


@pytest.fixture
def pipe(tmp_path):
    """A named pipe, p, that the test must not open. Windows has no pipes in folders, so there it is None."""
    if os.name == "nt":
        yield None
        return
    os.mkfifo(path := tmp_path / "p")
    with subprocess.Popen([sys.executable, "-c", WATCHER, path], stdout=subprocess.PIPE, text=True) as watcher:
        watcher.stdout.readline()
        yield path
        QToolTip.hideText()
        watcher.kill()
        assert watcher.stdout.read() == ""


def test_a_picture_is_replaced_by_its_description(opened, written, tmp_path):
    image = QImage(40, 40, QImage.Format.Format_RGB32)
    image.fill(MAGENTA)
    image.save(str(path := tmp_path / "a.png"))
    notes = shown_notes(opened(written(with_notes(f"😀 ![A maze]({path}) **here**\n\n{every_picture(path)}"))))
    assert notes.toPlainText().startswith("😀 [A maze] here\n") and "\ufffc" not in notes.toPlainText()
    assert not near(pixels_of(notes), MAGENTA).any()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pipes in folders")
def test_notes_open_no_pipe(pipe, opened, written):
    text = f'[a link](https://example.org "<img src=p>")\n\n{every_picture(pipe)}'
    notes = shown_notes(opened(written(with_notes(text))))
    pixels_of(notes)
    cursor = QTextCursor(notes.document())
    cursor.setPosition(2)
    point_at(notes.viewport(), notes.cursorRect(cursor).center())
    assert QToolTip.text() == notes.toolTip()


TAG = "<img src=p>"
WORLDS = {
    "grid": f'map = "SXG"\ntiles.X = {{ name = "{TAG}", reward = 2 }}',
    "table": f"""transitions = [
  {{ state = "{TAG}", action = "{TAG}", next = "{TAG}2" }},
  {{ state = "{TAG}2", action = "{TAG}", next = "{TAG}", terminal = true }},
  {{ state = "{TAG}3", action = "{TAG}", next = "{TAG}3" }},
]""",
    "bandit": f'transitions = [{{ state = "{TAG}", action = "{TAG}", next = "{TAG}", terminal = true }}]',
}


@pytest.mark.parametrize("world", WORLDS)
def test_no_name_is_taken_for_rich_text(pipe, opened, written, world):
    arms = f'[compare]\nseeds = 2\narms = [{{ label = "{TAG}", alpha = 0.1 }}, {{ alpha = 0.2 }}]'
    user = opened(written(f'title = "{TAG}"\n[world]\n{WORLDS[world]}\n[run]\nepisodes = 3\n{arms}'))

    def look():
        pixels_of(user.window)
        for widget in user.window.findChildren(QWidget):
            assert TAG not in widget.toolTip()
            if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
                assert TAG not in widget.text()
            if widget.isVisible() and not isinstance(widget.parent(), QGraphicsView):
                point_at(widget, widget.rect().center())
                assert TAG not in QToolTip.text()

    user.keys("S S")
    if user.canvas:
        user.point_at((0, 1))
    look()
    design(user)
    look()
    user.click("Compare")
    user.click("compare_run")
    user.wait(lambda: any("95% interval" in each.text() for each in user.window.findChildren(QLabel)))
    look()
