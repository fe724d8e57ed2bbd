"""A line across the window, for what the user should know about the open experiment."""

from PySide6.QtWidgets import QFrame

from tdsim.gui.widgets.basic import IconButton, label, row


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.words = label(wrap=True)
        self.words.setAccessibleName("Notice")
        layout = row(self.words, IconButton("close", "Dismiss", "Hide this notice.", self.hide))
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 4, 10, 4)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str) -> None:
        self.words.setText(text[:1000])
        self.setVisible(bool(text))
