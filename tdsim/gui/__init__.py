"""The window. Importing this package does not import Qt, so `preflight` can first see if Qt loads."""

import os

# pyqtgraph and the icons would otherwise take whichever binding of Qt they found first.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
os.environ["QT_API"] = "pyside6"
