"""Run, Step, Episode, Reset and the speed."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider, QToolButton, QWidget

from tdsim.gui import theme
from tdsim.gui.actions import action
from tdsim.gui.link import RunLink
from tdsim.gui.widgets import by_keyboard, describe, label, row
from tdsim.lab.wording import short

SPEEDS = (*(factor * 10**power for power in range(7) for factor in (1, 2, 5)), math.inf)
_WATCHABLE = 500


class Transport(QWidget):
    used = Signal()  # just before any of its commands
    stepped = Signal()

    def __init__(self, link: RunLink) -> None:
        super().__init__()
        self._link = link
        self.run = action(self, "run", "Run", self._toggle, "Space", "F5", tip="Run, or pause")
        self.step = action(self, "step", "Step", self._step, "S", "F7", tip="Make one step, and explain it")
        self.episode = action(self, "episode", "Episode", self._episode, "E", "F8", tip="Finish this episode")
        self.reset = action(self, "reset", "Reset", link.reset, "Ctrl+R", tip="Forget all that was learned")
        self.faster = action(self, "faster", "Faster", self._faster, "]")
        self.slower = action(self, "slower", "Slower", self._slower, "[")
        self.run.setAutoRepeat(False)
        self.buttons = {each: _button(each) for each in (self.reset, self.run, self.step, self.episode)}
        self.buttons[self.run].setProperty("look", "primary")
        self.buttons[self.run].setFixedWidth(104)

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(SPEEDS) - 1)
        self.slider.setPageStep(3)
        self.slider.setObjectName("speed")
        self.slider.setFixedWidth(150)
        describe(self.slider, "Speed", "Steps a second. The right end is no limit. ([ and ])")
        self._speed_text = label()
        self._speed_text.setFixedWidth(96)
        self.slider.valueChanged.connect(self._set_speed)
        self.slider.setValue(SPEEDS.index(_WATCHABLE))

        speed = (label("Speed", "muted"), self.slider, self._speed_text)
        self.setLayout(row(None, *self.buttons.values(), None, *speed))
        link.playing_changed.connect(self._restyle)
        link.reported.connect(self._enable)
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    @property
    def speed(self) -> float:
        return SPEEDS[self.slider.value()]

    def _toggle(self) -> None:
        if self._link.playing:
            self._link.pause()
        else:
            self.used.emit()
            self._link.play()

    def _step(self) -> None:
        self.used.emit()
        self._link.step()
        self.stepped.emit()

    def _episode(self) -> None:
        self.used.emit()
        self._link.finish_episode()

    def _faster(self) -> None:
        self.slider.triggerAction(QSlider.SliderAction.SliderSingleStepAdd)

    def _slower(self) -> None:
        self.slider.triggerAction(QSlider.SliderAction.SliderSingleStepSub)

    def _set_speed(self) -> None:
        speed = self.speed
        self._speed_text.setText("No limit" if speed == math.inf else f"{short(speed)} step{'s' * (speed > 1)}/s")
        self._link.set_speed(speed)

    def _enable(self) -> None:
        for each in (self.run, self.step, self.episode):
            each.setEnabled(not self._link.status.problem)

    def _restyle(self) -> None:
        playing = self._link.playing
        self.run.setText("Pause" if playing else "Run")
        self.run.setIcon(theme.icon("pause" if playing else "play", "white"))
        for each, name in (
            (self.step, "step-forward"),
            (self.episode, "skip-forward"),
            (self.reset, "restore"),
        ):
            each.setIcon(theme.icon(name))


def _button(of: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(of)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    by_keyboard(button)
    return button
