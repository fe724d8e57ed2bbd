"""An experiment's notes."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextCharFormat, QTextCursor, QTextDocument, QTextFormat
from PySide6.QtWidgets import QTextBrowser

from tdsim.gui.document.document import Document
from tdsim.gui.widgets.basic import describe

_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectGitHub | QTextDocument.MarkdownFeature.MarkdownNoHTML


class Notes(QTextBrowser):
    """Markdown from a file that anyone may have written: it loads nothing, and opens only web links."""

    def __init__(self, document: Document) -> None:
        super().__init__(openLinks=False)
        self._source = document
        self._markdown: str | None = None
        self.setPlaceholderText("No notes yet. Write some in Design.")
        describe(self, "Notes", "The notes say what this experiment is about.")
        self.anchorClicked.connect(self._open)
        document.changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    def _open(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)

    def _refresh(self) -> None:
        if self._markdown != self._source.experiment.notes:
            self._markdown = self._source.experiment.notes
            # Qt reads a picture's file when the text is laid out, whatever `loadResource` gives. So the pictures are
            # taken out while the text is in no widget.
            text = QTextDocument(defaultFont=self.font(), documentMargin=12, undoRedoEnabled=False)
            text.setMarkdown(self._markdown, _MARKDOWN)
            _remove_pictures(text)
            self.setDocument(text)
            self._text = text  # the widget does not own it


def _remove_pictures(text: QTextDocument) -> None:
    """Replace each picture with its description. Remove each link's title, since that tooltip may hold a picture."""
    spans = []
    for block in map(text.findBlockByNumber, range(text.blockCount())):
        for each in block.textFormats():
            spans.append((block.position() + each.start, each.length, QTextCharFormat(each.format)))
    cursor = QTextCursor(text)
    for start, length, style in reversed(spans):
        cursor.setPosition(start)
        cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
        if style.toolTip():
            style.setToolTip("")
            cursor.setCharFormat(style)
        if style.isImageFormat():
            style.clearProperty(QTextFormat.Property.ObjectType)
            cursor.insertText(f"[{style.stringProperty(QTextFormat.Property.ImageAltText) or 'picture'}]", style)
