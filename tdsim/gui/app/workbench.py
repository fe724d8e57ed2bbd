"""The parts of the main window that its menus and commands work on."""

from PySide6.QtWidgets import QMainWindow

from tdsim.gui.app.file_commands import FileCommands
from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.learn.page import LearnPage
from tdsim.gui.learn.transport import Transport
from tdsim.gui.page import Page
from tdsim.gui.widgets.basic import Segmented


class Workbench(QMainWindow):
    document: Document
    link: RunLink
    file_commands: FileCommands
    modes: Segmented
    pages: dict[str, Page]
    page: Page  # the one on show
    learn: LearnPage
    transport: Transport
