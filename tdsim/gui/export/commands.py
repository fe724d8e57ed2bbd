"""The commands that export what is on show."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt
from PySide6.QtWidgets import QApplication, QMenu, QProgressDialog

from tdsim.errors import TdsimError
from tdsim.files.disk import write_bytes, write_text
from tdsim.gui.actions import Commands, action
from tdsim.gui.export import pictures
from tdsim.gui.export.dialogs import PictureDialog, ask_for_steps, copy_picture
from tdsim.gui.export.of_run import plot_figure, title_of, whole_figure, world_figure
from tdsim.gui.failures import tell
from tdsim.gui.learn.contrast import ContrastDialog, contrast_figure
from tdsim.gui.page import Offer
from tdsim.gui.preflight import PICTURE_KINDS
from tdsim.gui.scene import Marks, Scene
from tdsim.lab import recipes, tidy
from tdsim.lab.history import BoundedHistory
from tdsim.lab.own.child import overseen
from tdsim.lab.record import Step
from tdsim.lab.run import Run
from tdsim.lab.saved_run import SavedRun

if TYPE_CHECKING:
    from tdsim.gui.window import MainWindow

Result = TypeVar("Result")
_STEPS = "A Stretch of Steps"


class _Cancelled(Exception):
    pass


class Exporting(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._link = window, window.link
        self._tables = QMenu("Export &CSV", window)
        self._tables.setObjectName("export_csv")
        self._tables.aboutToShow.connect(self._list_tables)
        self.commands: Commands = {
            "File": [
                action(self, "export_picture", "&Export a Picture…", self._picture, "Ctrl+E"),
                action(self, "export_animation", "Export an A&nimation…", self._animation),
                self._tables,
            ],
            "Edit": [
                action(self, "copy_picture", "Copy as P&icture", self._copy_picture, "Ctrl+Shift+C"),
                action(self, "copy_python", "Copy as P&ython", partial(self._copy_recipe, "python")),
                action(self, "copy_command", "Copy as Co&mmand", partial(self._copy_recipe, "command")),
            ],
        }

    def _offer(self) -> Offer:
        window, snapshot, analysis = self._window, self._link.snapshot, self._link.analysis
        if own := window.page.offer():
            return own
        name, scene = window.document.name, window.learn.stage.board.shown
        if window.page is not window.learn or snapshot is None or scene is None:
            view = window.page.grid_view
            scene = replace(view.shown, marks=Marks()) if view else Scene(window.document.experiment.world)
            return Offer({"The world": partial(world_figure, name, scene)}, {}, *self._recipes(None))
        title, plots = title_of(snapshot, name), window.learn.plots
        figures: dict[str, pictures.Make] = {"The world": partial(world_figure, title, scene)}
        if snapshot.episodes:
            figures |= {
                plot.chooser.currentText(): partial(plot_figure, title, plot, snapshot, analysis) for plot in plots
            }
            figures["The world and both plots"] = partial(whole_figure, title, scene, plots, snapshot, analysis)
        if (cell := window.learn.side.cell).chart.isVisible():
            figures["The cell's history"] = partial(cell.for_paper, title)
        if (contrast := self._link.status.contrast) and window.learn.findChild(ContrastDialog):
            figures = {"One path, several learners": partial(contrast_figure, contrast), **figures}
        tables = {
            "The Table of Values": partial(tidy.q_csv, snapshot),
            "Episodes": partial(tidy.episodes_csv, snapshot.curves.until(snapshot.episodes)),
        }
        return Offer(
            figures,
            tables | ({_STEPS: self._steps} if snapshot.furthest else {}),
            *self._recipes(snapshot.steps or None),
        )

    def _recipes(self, steps: int | None) -> tuple[Callable[[], str], Callable[[], str]]:
        document = self._window.document

        def written(write: Callable[..., str]) -> str:
            saved = self._link.capture() if self._window.page is self._window.learn else None
            source = document.preset or str(document.path or "")
            if saved is None:
                return write(document.experiment, source=source)
            return write(saved.origin, steps and saved.now.steps, saved.interventions, source)

        return partial(written, recipes.run_as_python), partial(written, recipes.run_as_command)

    def _picture(self) -> None:
        self._link.ask("pause")
        with self._telling():
            if not (figures := self._offer().figures):
                raise TdsimError("There is nothing to show until a run has finished.")
            dialog = PictureDialog(self._window, figures, self._save_picture)
            dialog.exec()
            dialog.deleteLater()

    def _save_picture(self, title: str, make: pictures.Make) -> bool:
        with self._telling():
            if path := self._window.filing.ask_where("Export a Picture", PICTURE_KINDS, _slug(title)):
                pictures.save(make, path)
                self._window.filing.wrote.emit(path)
                return True
        return False

    def _copy_picture(self) -> None:
        for make in list(self._offer().figures.values())[:1]:
            copy_picture(make)

    def _copy_recipe(self, kind: str) -> None:
        with self._telling():
            if write := getattr(self._offer(), kind):
                QApplication.clipboard().setText(write())

    def _list_tables(self) -> None:
        self._tables.clear()
        for title, make in self._offer().tables.items():
            self._tables.addAction(f"{title}…", partial(self._save_table, title, make))
        if self._tables.isEmpty():
            self._tables.addAction("Press Run first").setEnabled(False)

    def _save_table(self, title: str, make: Callable[[], str]) -> None:
        with self._telling():
            text = make()
            if path := self._window.filing.ask_where(f"Export {title}", {"csv": "CSV"}, _slug(title)):
                write_text(path, text)
                self._window.filing.wrote.emit(path)

    def _steps(self) -> str:
        run = self._copy_of_run()
        if (stretch := ask_for_steps(self._window, run.steps, run.course.furthest)) is None:
            raise _Cancelled
        first, last = stretch

        def recorded() -> Generator[float, None, list[Step]]:
            yield from (share / 2 for share in run.course.travel(first - 1))
            steps = []
            for step in tidy.stretch_of(run.course, first, last):
                steps.append(step)
                yield 0.5 + len(steps) / (last - first + 1) / 2
            return steps

        return tidy.steps_csv(self._with_progress("Going through the steps…", recorded()), run.experiment.world)

    def _animation(self) -> None:
        from tdsim.gui.export.animation import animate  # Pillow would slow the launch

        stage = self._window.learn.stage
        with self._telling():
            run = self._copy_of_run()
            if not run.steps or stage.board.shown is None:
                raise TdsimError("An animation shows the run up to where it is now. Press Run first.")
            if path := self._window.filing.ask_where("Export an Animation", {"gif": "Animated GIF"}):
                frames = animate(
                    run, stage.board.shown, stage.layers.choice, self._link.analysis, self._window.document.name
                )
                write_bytes(path, self._with_progress("Drawing the frames…", frames))
                self._window.filing.wrote.emit(path)

    def _copy_of_run(self) -> Run:
        saved: SavedRun | None = self._link.capture()
        if saved is None:
            raise TdsimError("There is no run, since the world is unfinished.")
        return Run(
            replace(saved.now.experiment, saved=saved),
            compiled=lambda kernel, _: kernel.ready,
            history=BoundedHistory(),
        )

    def _with_progress(self, text: str, work: Generator[float, None, Result]) -> Result:
        progress = QProgressDialog(text, "Cancel", 0, 1000, self._window, minimumDuration=300, autoReset=False)
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        shown_at = 0.0
        try:
            with closing(work):
                while not progress.wasCanceled():
                    share = next(work)
                    if time.perf_counter() - shown_at > 0.03:
                        progress.setValue(round(999 * min(share, 1)))
                        QApplication.processEvents(
                            QEventLoop.ProcessEventsFlag.AllEvents
                            if progress.isVisible()
                            else QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents
                        )
                        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
                        shown_at = time.perf_counter()
        except StopIteration as stop:
            result: Result = stop.value
            return result
        finally:
            progress.reset()
            progress.deleteLater()
        raise _Cancelled

    @contextmanager
    def _telling(self) -> Iterator[None]:
        try:
            with overseen():  # a user's agent is replayed in a child process, which then ends
                yield
        except TdsimError as error:
            tell(QApplication.activeModalWidget() or self._window, "It could not be exported.", str(error))
        except _Cancelled:
            pass


def _slug(title: str) -> str:
    return "-".join(word for word in title.lower().split() if word.isalnum() and word not in ("the", "a"))
