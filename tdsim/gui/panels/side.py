"""The card beside a run: the experiment's notes, or its last step explained."""

from PySide6.QtCore import QByteArray, QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument
from PySide6.QtWidgets import QStackedWidget, QTextBrowser

from tdsim.gui.document import Document
from tdsim.gui.panels.explanation import Explanation
from tdsim.gui.widgets import Card, Segmented, column, describe, row

_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML


class _Notes(QTextBrowser):
    """Markdown from a file that anyone may have written: it loads nothing, and opens only web links."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setPlaceholderText("No notes yet. Write some in Design.")
        describe(self, "Notes", "")
        self.document().setDocumentMargin(12)
        self.anchorClicked.connect(self._open)

    def loadResource(self, kind: int, name: QUrl | str) -> QByteArray:
        return QByteArray(b" ")  # given nothing, Qt would read the file itself

    def _open(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)


class SidePanel(Card):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._markdown: str | None = None
        self.explanation, self.notes = Explanation(), _Notes()
        self.tabs = Segmented({"Step": "The last step, explained.", "Notes": "What this experiment is about."})
        self._pages = QStackedWidget()
        self._pages.addWidget(self.explanation)
        self._pages.addWidget(self.notes)
        self.tabs.chosen.connect(self._turn_to)
        top = row(self.tabs)
        top.setContentsMargins(12, 12, 12, 0)
        self.setLayout(column(top, self._pages, spacing=0))
        document.changed.connect(self._refresh)
        document.opened.connect(self._start_over)
        self._start_over()

    def _turn_to(self, name: str) -> None:
        self._pages.setCurrentWidget(self.notes if name == "Notes" else self.explanation)

    def _start_over(self) -> None:
        self.tabs.choose("Notes" if self._document.experiment.notes else "Step")
        self._refresh()

    def _refresh(self) -> None:
        if self._markdown != self._document.experiment.notes:
            self._markdown = self._document.experiment.notes
            self.notes.document().setMarkdown(self._markdown, _MARKDOWN)
