"""The end of what an agent has printed. Any thread may add to it."""

import threading

MOST = 20_000  # characters


class Printed:
    def __init__(self) -> None:
        self.text = ""
        self._lock = threading.Lock()

    def add(self, text: str) -> None:
        with self._lock:
            text = self.text + text
            self.text = text if len(text) <= MOST else "…" + text[-MOST:]

    def clear(self) -> None:
        with self._lock:
            self.text = ""
