"""Exports as a user does, and reads drawings back with other programs: resvg for SVG, and PDFium for PDF."""

import csv
import io

import pypdfium2
import pytest
from PIL import Image
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from tests.helpers import UNDER_WINE


def pixels(path):
    if path.suffix == ".svg":
        if UNDER_WINE:
            pytest.skip("Wine 8 lacks a library that resvg needs")
        import resvg_py

        image = Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_path=str(path), dpi=96))))
    elif path.suffix == ".pdf":
        with pypdfium2.PdfDocument(path) as document:
            image = document[0].render(scale=2).to_pil().copy()
    else:
        image = Image.open(io.BytesIO(path.read_bytes()))
    return image.convert("RGB")


def export(user, view, name, adjust=lambda dialog: None):
    def choose_and_save(dialog):
        box = dialog.findChild(type(user.control("presets")), "figure")
        box.setCurrentIndex(box.findText(view))
        assert box.currentText() == view
        adjust(dialog)
        user.click("Save…", dialog)

    user.answering(choose_and_save, user.naming(name))
    user.press("Ctrl+E")
    user.focus()


def trigger(user, name):
    user.window.findChild(QAction, name).trigger()


def table(user, title, path, *answers):
    menu = user.window.findChild(QMenu, "export_csv")
    menu.aboutToShow.emit()
    user.answering(*answers, user.naming(path))
    next(each for each in menu.actions() if title in each.text()).trigger()
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
