"""The menu bar."""

from collections.abc import Callable
from functools import partial
from html import escape
from importlib import metadata
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from tdsim.gui import theme
from tdsim.gui.actions import Keys, action

if TYPE_CHECKING:
    from tdsim.gui.window import MainWindow

_Key = QKeySequence.StandardKey


def build_menus(window: "MainWindow") -> None:
    bar, filing, transport, canvas = window.menuBar(), window.filing, window.transport, window.stage.canvas

    def add(menu: QMenu, name: str, text: str, does: Callable[[], object], *keys: Keys) -> QAction:
        made = action(window, name, text, does, *keys)
        menu.addAction(made)
        return made

    file = bar.addMenu("&File")
    add(file, "new", "&New…", filing.new, _Key.New)
    add(file, "open", "&Open…", filing.choose_and_open, _Key.Open)
    file.addSeparator()
    add(file, "save", "&Save", filing.save, _Key.Save)
    add(file, "save_as", "Save &As…", filing.save_as, "Ctrl+Shift+S")
    file.addSeparator()
    add(file, "quit", "&Quit", window.close, "Ctrl+Q")

    edit, stack = bar.addMenu("&Edit"), window.document.undo_stack
    undo, redo = stack.createUndoAction(window, "&Undo"), stack.createRedoAction(window, "&Redo")
    undo.setObjectName("undo")
    undo.setShortcuts(_Key.Undo)
    redo.setObjectName("redo")
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    edit.addActions([undo, redo])

    view = bar.addMenu("&View")
    add(view, "design", "&Design", partial(window.modes.choose, "Design"), "Ctrl+1")
    add(view, "learn", "&Learn", partial(window.modes.choose, "Learn"), "Ctrl+2")
    view.addSeparator()
    add(view, "zoom_in", "Zoom &In", partial(canvas.zoom, 1.4), _Key.ZoomIn, "Ctrl+=")
    add(view, "zoom_out", "Zoom &Out", partial(canvas.zoom, 1 / 1.4), _Key.ZoomOut)
    add(view, "fit", "&Fit the Map", canvas.fit, "Ctrl+0")
    view.addSeparator()
    themes, group = view.addMenu("&Theme"), QActionGroup(window)
    for choice in theme.CHOICES:
        made = add(themes, f"theme_{choice}", f"&{choice.capitalize()}", partial(window.choose_theme, choice))
        made.setCheckable(True)
        made.setChecked(choice == window.theme_choice)
        group.addAction(made)

    run = bar.addMenu("&Run")
    run.addActions([transport.run, transport.step, transport.episode, transport.reset])
    transport.run.setIconVisibleInMenu(False)  # it is white, for its button
    run.addSeparator()
    run.addActions([transport.faster, transport.slower])

    about = bar.addMenu("&Help")
    add(about, "shortcuts", "&Shortcuts", partial(_show_shortcuts, window), "F1")
    add(about, "about", "&About tdsim", partial(_show_about, window))


def _show_shortcuts(window: "MainWindow") -> None:
    keys = {
        each.iconText(): " or ".join(
            key.toString(QKeySequence.SequenceFormat.NativeText) for key in each.shortcuts()[:2]
        )
        for each in window.findChildren(QAction)
        if each.objectName() and each.shortcuts()
    }
    keys |= {"Move over the grid": "Arrows", "Paint, erase": "Enter, Delete"}
    rows = "".join(
        f"<tr><td>{escape(what)}&nbsp;&nbsp;&nbsp;</td><td><b>{key}</b></td></tr>" for what, key in keys.items()
    )
    QMessageBox.about(window, "Shortcuts", f'<table cellspacing="3">{rows}</table>')


def _show_about(window: "MainWindow") -> None:
    text = f"<b>tdsim {metadata.version('tdsim')}</b><p>A simulator for tabular reinforcement learning.</p>"
    QMessageBox.about(window, "About tdsim", text)
