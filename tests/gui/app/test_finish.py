"""What every part of the window must have."""

from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

CONTROLS = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit, QSlider, QAbstractItemView


def test_every_mode_fits_a_small_screen_and_every_control_has_a_name_and_a_tooltip(opened):
    user = opened("expedition")
    for source in ("expedition", "inventory"):
        user.window.file_commands.open(source)
        for mode in user.window.pages:
            user.click(mode)
            user.settle()
            assert user.window.minimumSizeHint().boundedTo(user.window.size()) == user.window.minimumSizeHint(), mode
    lacking = []
    for control in user.window.centralWidget().findChildren(QWidget):
        inner = isinstance(control, QHeaderView) or control.window() is not user.window
        if isinstance(control, CONTROLS) and not inner and not isinstance(control.parent(), CONTROLS):
            name = control.accessibleName() or (control.text() if isinstance(control, QAbstractButton) else "")
            if not (name and (control.toolTip() or control.accessibleDescription())):
                lacking.append((type(control).__name__, control.objectName(), name))
    assert lacking == []


def test_help_lists_the_shortcuts_on_a_small_screen(opened):
    user = opened()
    user.press("F1")
    dialog = user.window.findChild(QDialog)
    text = user.read(dialog.findChild(QLabel))
    assert all(word in text for word in ("Space", "Back", "Brush", "Drive the agent", "Ctrl+E"))
    assert dialog.sizeHint().height() < 700 and dialog.sizeHint().width() < 1300
    dialog.reject()
