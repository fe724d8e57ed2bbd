"""An experiment's notes."""

from PySide6.QtCore import QByteArray, QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from tdsim.gui.document import Document
from tdsim.gui.widgets import describe

_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML


class Notes(QTextBrowser):
    """Markdown from a file that anyone may have written: it loads nothing, and opens only web links."""

    def __init__(self, document: Document) -> None:
        super().__init__(openLinks=False)
        self._source = document
        self._markdown: str | None = None
        self.setPlaceholderText("No notes yet. Write some in Design.")
        describe(self, "Notes", "What this experiment is about.")
        self.document().setDocumentMargin(12)
        self.anchorClicked.connect(self._open)
        document.changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    def loadResource(self, kind: int, name: QUrl | str) -> QByteArray:
        return QByteArray(b" ")  # given nothing, Qt would read the file itself

    def _open(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)

    def _refresh(self) -> None:
        if self._markdown != self._source.experiment.notes:
            self._markdown = self._source.experiment.notes
            self.document().setMarkdown(self._markdown, _MARKDOWN)
