"""Run, Step, Back, Episode, Reset and the speed."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QToolButton, QWidget

from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.actions import action
from tdsim.gui.widgets.basic import by_keyboard, describe, hand_back_focus, keep_width, label, row
from tdsim.lab.playback.commands import Command, FinishEpisode, Pause, Play, SetSpeed, StepBack, StepForward
from tdsim.lab.wording import short

SPEEDS = (*(factor * 10**power for power in range(7) for factor in (1, 2, 5)), math.inf)
_WATCHABLE, _WATCHABLE_SWEEPS = 500, 5


class Transport(QWidget):
    stepped = Signal()

    def __init__(self, document: Document, link: RunLink, show_run: Callable[[], None]) -> None:
        """`show_run` is called before any command, to bring the run into view."""
        super().__init__()
        self._document, self._link, self.show_run = document, link, show_run
        self._sweeping = False
        self._lent = -1, -1  # the place of the slider before a file set it, and after
        self.stand_in: QAction | None = None  # what Run does in a mode that runs something else
        self.run = action(self, "run", "Run", self._toggle, "Space", "F5", tip="Run, or pause")
        self.step = action(self, "step", "Step", self._step, "S", "F7", tip="Make one step, and explain it")
        self.back = action(self, "step_back", "Back", self._back, "B", "Shift+F7", tip="Go back one step")
        self.episode = action(
            self, "episode", "Episode", partial(self.send, FinishEpisode()), "E", "F8", tip="Finish this episode"
        )
        self.reset = action(
            self, "reset", "Reset", self._reset, "Ctrl+R", tip="Begin a new run. Undo brings this one back"
        )
        self.faster = action(self, "faster", "Faster", self._faster, "]")
        self.slower = action(self, "slower", "Slower", self._slower, "[")
        self.run.setAutoRepeat(False)
        self.run.setIconVisibleInMenu(False)  # it is white, for its button
        moves = self.reset, self.back, self.run, self.step, self.episode
        self.buttons = {each: button_of(each, primary=each is self.run) for each in moves}

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(len(SPEEDS) - 1)
        self.slider.setPageStep(3)
        self.slider.setObjectName("speed")
        self.slider.setMaximumWidth(130)
        self.slider.setMinimumWidth(50)
        describe(self.slider, "Speed", "Steps a second. The right end is no limit. ([ and ])")
        self._speed_text = label()
        keep_width(self._speed_text, 90)
        self.slider.sliderReleased.connect(partial(hand_back_focus, self.slider))
        self.slider.valueChanged.connect(self._set_speed)
        self.slider.setValue(SPEEDS.index(_WATCHABLE))

        self._speed_label = label("Speed", "muted")
        layout = row(None, *self.buttons.values(), None, self._speed_label, self.slider, self._speed_text, spacing=6)
        layout.setStretchFactor(self.slider, 10)
        for place in (0, len(moves) + 1):
            layout.setStretch(place, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        link.playing_changed.connect(self._restyle)
        link.reported.connect(self._enable)
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    @property
    def speed(self) -> float:
        return SPEEDS[self.slider.value()]

    def lend_speed(self, steps_per_second: float | None) -> None:
        """A file's own speed, where 0 is no limit. With None, that of before comes back, unless it has been changed."""
        before, lent = self._lent
        wanted = before = before if lent == self.slider.value() else self.slider.value()
        if steps_per_second is not None:
            gaps = [abs(math.log(speed / steps_per_second)) for speed in SPEEDS] if steps_per_second else []
            wanted = gaps.index(min(gaps)) if gaps else self.slider.maximum()
        self._lent = before, wanted
        self.slider.setValue(wanted)

    def resizeEvent(self, _: QResizeEvent) -> None:
        """On a narrow screen, only Run keeps its text."""
        style, wide = Qt.ToolButtonStyle, self.width() >= theme.scaled(690)
        for command, each in self.buttons.items():
            each.setToolButtonStyle(
                style.ToolButtonTextBesideIcon if wide or command is self.run else style.ToolButtonIconOnly
            )
        self._speed_label.setVisible(wide)
        self._speed_text.setVisible(self.width() >= theme.scaled(420))

    def send(self, command: Command) -> None:
        self.show_run()
        self._link.send(command)

    def _toggle(self) -> None:
        if self.stand_in:
            self.stand_in.trigger()
        else:
            self.send(Pause() if self._link.playing else Play())

    def _step(self) -> None:
        self.send(StepForward())
        self.stepped.emit()

    def _back(self) -> None:
        self.send(StepBack())
        self.stepped.emit()

    def _reset(self) -> None:
        self.send(Pause())
        self._document.reset()

    def _faster(self) -> None:
        self.slider.triggerAction(QSlider.SliderAction.SliderSingleStepAdd)

    def _slower(self) -> None:
        self.slider.triggerAction(QSlider.SliderAction.SliderSingleStepSub)

    def _set_speed(self) -> None:
        speed = self.speed
        self._speed_text.setText(
            "No limit" if speed == math.inf else f"{short(speed)} {'steps' if speed > 1 else 'step'}/s"
        )
        self._link.send(SetSpeed(speed))

    def _enable(self) -> None:
        snapshot, problem = self._link.snapshot, self._link.problem
        for each in (self.run, self.step, self.episode):
            each.setEnabled(not problem)
        self.back.setEnabled(snapshot is not None or not problem)
        if snapshot and (not snapshot.experiment.abilities.acts) != self._sweeping:  # a sweep is much more than a step
            self._sweeping = not self._sweeping
            if self.speed == (_WATCHABLE if self._sweeping else _WATCHABLE_SWEEPS):
                self.slider.setValue(SPEEDS.index(_WATCHABLE_SWEEPS if self._sweeping else _WATCHABLE))

    def _restyle(self) -> None:
        playing = self._link.playing
        self.run.setText("Pause" if playing else "Run")
        self.run.setIcon(theme.icon("pause" if playing else "play", "white"))
        for each, name in (
            (self.step, "step-forward"),
            (self.back, "step-backward"),
            (self.episode, "skip-forward"),
            (self.reset, "restore"),
        ):
            each.setIcon(theme.icon(name))


def button_of(of: QAction, primary: bool = False) -> QToolButton:
    button = QToolButton()
    if primary:
        button.setProperty("look", "primary")
        keep_width(button, 96)
    button.setDefaultAction(of)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    by_keyboard(button)
    return button
