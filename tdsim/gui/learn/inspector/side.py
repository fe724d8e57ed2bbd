"""The inspector: the card at the right of Learn, with its tabs."""

from PySide6.QtWidgets import QStackedWidget

from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.learn.inspector.breaks import BreaksPanel
from tdsim.gui.learn.inspector.cell import CellPanel
from tdsim.gui.learn.inspector.step import StepPanel
from tdsim.gui.learn.inspector.why import WhyPanel
from tdsim.gui.panels.notes import Notes
from tdsim.gui.widgets.basic import Card, Segmented, column, row
from tdsim.lab.playback.snapshot import Snapshot

_TABS = {
    "Step": "The last step, explained.",
    "Cell": "The history of the cell that you click.",
    "Breaks": "Conditions to pause on.",
    "Why": "What keeps it from learning, if anything does.",
    "Notes": "What this experiment is about.",
}


class SidePanel(Card):
    def __init__(self, document: Document, link: RunLink) -> None:
        super().__init__()
        self._document, self._link = document, link
        self.step, self.cell, self.breaks, self.why = StepPanel(), CellPanel(link), BreaksPanel(link), WhyPanel()
        self.notes = Notes(document)
        self.tabs = Segmented(_TABS, tight=True)
        self._pages = QStackedWidget()
        for page in (self.step, self.cell, self.breaks, self.why, self.notes):
            self._pages.addWidget(page)
        self.tabs.chosen.connect(self._turn_to)
        top = row(self.tabs)
        top.setContentsMargins(10, 10, 10, 0)
        self.setLayout(column(top, self._pages, spacing=0))
        document.opened.connect(self._start_over)
        self._start_over()

    def pick(self, state: int | None) -> None:
        self.cell.state = self.breaks.state = state
        if state is not None and self.tabs.choice != "Breaks":
            self.tabs.choose("Cell")

    def show_run(self, snapshot: Snapshot | None) -> None:
        """Only the tab on show is brought up to date."""
        status, analysis = self._link.status, self._link.analysis
        self.tabs.buttons["Why"].setText(f"Why ({len(analysis.findings)})" if analysis.findings else "Why")
        self.why.show_findings(analysis.findings)
        if self.tabs.choice == "Step":
            hit = f"Breakpoint: {status.hit.describe(snapshot.experiment.world)}" if status.hit and snapshot else ""
            self.step.show_run(snapshot, analysis, hit)
        elif self.tabs.choice == "Cell":
            self.cell.refresh()
        elif self.tabs.choice == "Breaks":
            self.breaks.refresh()

    def _turn_to(self, name: str) -> None:
        self._pages.setCurrentIndex(list(_TABS).index(name))

    def _start_over(self) -> None:
        self.pick(None)
        self.tabs.choose("Notes" if self._document.experiment.notes else "Step")
