"""Keeps a copy of unsaved work, and offers the copies that a killed process left behind.

Each window holds a lock beside its copies, of which there is one for each slide of a presentation. A copy whose lock
can be taken belongs to no living window.
"""

import json
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from tdsim.cancelling import Cancelled
from tdsim.errors import TdsimError
from tdsim.files import disk
from tdsim.files.sheets import rows_as_csv
from tdsim.gui.app.file_commands import FileCommands
from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.widgets import user_data
from tdsim.gui.widgets.actions import action
from tdsim.gui.widgets.failures import ask, tell
from tdsim.gui.widgets.progress import wait_until
from tdsim.lab.background import Background
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.experiment.reading import from_texts
from tdsim.lab.playback.workspace import LearnerState, Workspace
from tdsim.lab.run.saved import saved_run
from tdsim.lab.run.timeline import Timeline
from tdsim.worlds.rows import Rows

_DELAY_MS = 1000
_STEM = "recovered"
_Button = QMessageBox.StandardButton
_KEEP_OR_DISCARD = {"Keep": _Button.Ok, "Discard": _Button.Discard}


class _Work(NamedTuple):
    about: dict[str, Any]
    experiment: Experiment
    learners: list[LearnerState]


class Autosave(QObject):
    failed = Signal(str)

    def __init__(self, window: QWidget, document: Document, link: RunLink, file_commands: FileCommands) -> None:
        super().__init__(window)
        self._window, self._document, self._file_commands = window, document, file_commands
        self._folder = user_data.autosave_folder()
        self._token = secrets.token_hex(8)
        self._lock = _lock_of(self._folder / self._token)
        self._writer = Background[None]("autosave")  # a long table takes seconds to write
        self._written: list[_Work] = []
        self._warned = False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._keep)
        recover = action(self, "recover", "Reco&ver Unsaved Work…", self._recover_on_request)
        file_commands.commands = {**file_commands.commands, "File": [*file_commands.commands["File"], recover]}
        document.changed.connect(self._keep_soon)
        link.reported.connect(lambda: None if link.playing else self._keep_soon())  # the run may have gone further
        document.opened.connect(self._keep)
        document.saved.connect(self._keep)

    def offer(self) -> bool:
        """Ask about each abandoned copy, the newest first, until one is recovered. Say whether there were any."""
        found = False
        copies = {each.with_suffix(".json") for kind in ("*.json", "*.lock") for each in self._folder.glob(kind)}
        for copy in sorted(copies, key=_written_at, reverse=True):
            lock = _lock_of(copy)
            if not copy.name.startswith(self._token) and lock.tryLock(0):
                try:
                    found |= copy.exists()
                    if copy.exists() and self._ask_about(copy):
                        break
                finally:
                    lock.unlock()
        return found

    def close(self) -> None:
        """The user has saved the work, or chosen not to."""
        self._timer.stop()
        self._writer.close(seconds=None)
        self._write([])
        self._lock.unlock()

    def _recover_on_request(self) -> None:
        if not self.offer():
            tell(self._window, "There is nothing to recover.", "Work is offered here if tdsim was stopped by force.")

    def _ask_about(self, copy: Path) -> bool:
        """Whether to stop asking."""
        try:
            kept = json.loads(copy.read_bytes())
            _read_sheets(kept, copy.parent)
            texts, name, path = kept["texts"], kept["name"], Path(kept["path"]) if kept["path"] else None
            timelines = _timelines_of(texts, kept.get("runs", []))
            stamp = (kept["stamp"][0], kept["stamp"][1]) if kept["stamp"] else None
        except (AttributeError, OSError, ValueError, LookupError, TypeError) as error:
            detail = f"{copy}: {str(error)[:300]}"
            if ask(self._window, "Some unsaved work cannot be read.", detail, _KEEP_OR_DISCARD) == _Button.Discard:
                _discard(copy)
            return False
        when = time.strftime("%d %B at %H:%M", time.localtime(_written_at(copy))).lstrip("0")
        answer = ask(
            self._window,
            f"Recover your unsaved work on “{name[:80]}”?",
            f"tdsim was stopped before it was saved. This copy is from {when}. If you cancel, it is kept for later.",
            {"Recover": _Button.Open, "Discard": _Button.Discard},
        )
        if answer == _Button.Open and self._file_commands.may_discard():
            self._document.recover(timelines, path, stamp)
            with suppress(Cancelled):
                wait_until(self._window, "Recovering…", lambda: self._writer.wait(0))
                if not self._warned:  # the old copy goes only once this window has one of its own
                    _discard(copy)
        elif answer == _Button.Discard:
            _discard(copy)
        return answer == _Button.Open

    def _keep_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _keep(self) -> None:
        documents = self._document, *self._document.set_aside.values()
        if (wanted := [work for each in documents if (work := _unsaved_work(each))]) != self._written:
            self._written = wanted
            self._writer.start(lambda: map(self._write, [wanted]))

    def _write(self, wanted: list[_Work], tries: int = 3) -> None:
        """These take the place of this window's earlier copies."""
        copies = [self._folder / f"{self._token}-{place}.json" for place in range(len(wanted))]
        sheets: set[str] = set()

        def keep_sheet(rows: Rows) -> str:
            """A long table is written only once, to a file of its own. Its name takes the place of its text."""
            sheets.add(name := f"{self._token}-{rows.digest.hex()[:24]}.csv")
            if not (self._folder / name).exists():
                disk.write_bytes(self._folder / name, rows_as_csv(rows).encode())
            return name

        try:
            for copy, (about, experiment, learners) in zip(copies, wanted, strict=True):
                self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                if not (self._lock.isLocked() or self._lock.tryLock(0)):
                    raise TdsimError(f"{self._folder} cannot be written to.")
                runs = [saved_run.pack_timeline(timeline, playhead.step, keep_sheet) for timeline, playhead in learners]
                texts = experiment.as_texts(_STEM, keep_sheet)
                disk.write_text(copy, json.dumps(about | {"texts": texts, "runs": runs, "sheets": sorted(sheets)}))
                self._warned = False
            for outdated in set(self._folder.glob(f"{self._token}-*.json")).difference(copies):
                outdated.unlink()
            for outdated in self._folder.glob(f"{self._token}-*.csv"):
                if outdated.name not in sheets:
                    outdated.unlink()
        except (OSError, TdsimError) as error:
            if tries > 1:  # on Windows, a virus scanner or a backup may hold a file for a moment
                time.sleep(0.05)
                self._write(wanted, tries - 1)
            elif not self._warned:
                self._warned = True
                self.failed.emit(f"Autosave is not working, so save your work often. {error}")


def _unsaved_work(document: Document) -> _Work | None:
    # Opening a copy must run no code, so the run of a user's agent cannot be made again.
    learners = [each for each in document.workspace.learners if each.timeline.latest.abilities.can_be_saved]
    has_runs = any(timeline.interventions or timeline.length for timeline, _ in learners)
    if not (document.modified or (has_runs and document.has_unsaved_interventions)):
        return None
    about = {"name": document.name, "path": str(document.file or ""), "stamp": document.stamp}
    return _Work(about, document.experiment, learners if has_runs else [])


def _read_sheets(kept: dict[str, Any], folder: Path) -> None:
    """Put the text of each long table in place of its file's name."""
    for texts in (kept["texts"], *(run["texts"] for run in kept.get("runs", []))):
        for name, text in texts.items():
            if text in kept.get("sheets", []):
                texts[name] = (folder / text).read_bytes().decode()


def _discard(copy: Path) -> None:
    """The long tables of its window go with that window's last copy."""
    copy.unlink(missing_ok=True)
    if not any(copy.parent.glob(f"{(token := _token_of(copy))}-*.json")):
        for sheet in copy.parent.glob(f"{token}-*.csv"):
            sheet.unlink(missing_ok=True)


def _token_of(copy: Path) -> str:
    return copy.stem.partition("-")[0]


def _timelines_of(texts: dict[str, str], runs: list[dict[str, Any]]) -> list[tuple[Timeline, int]]:
    """Those of a copy, each with the step that was on show."""
    experiment = from_texts(texts[f"{_STEM}.toml"], "", texts.__getitem__)
    if not runs:
        return [(learner.timeline, 0) for learner in Workspace(experiment).learners]
    unpacked = map(saved_run.unpack_timeline, runs)  # their worlds lack any drawing that is still unfinished
    return [(replace(each, latest=each.latest.with_world(experiment.world)), step) for each, step in unpacked]


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_name(f"{_token_of(copy)}.lock")))
    lock.setStaleLockTime(0)  # only the death of its process frees it, however old it is
    return lock


def _written_at(copy: Path) -> float:
    try:
        return copy.stat().st_mtime
    except OSError:  # its window has just removed it
        return 0
