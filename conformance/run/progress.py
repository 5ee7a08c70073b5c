"""Shows that something is happening, on standard error."""

from __future__ import annotations

import sys
import threading
import time
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from portproof.reports.text import one_line

#: In a log, where a line cannot be redrawn, the seconds between lines.
_LOG_EVERY = 10.0


class Display:
    """As a context manager it shows progress: a live line on a terminal, a few lines in a log."""

    def __init__(self) -> None:
        self.done = self.total = 0
        #: Whether it has been entered, which under plain pytest it never is.
        self.shown = False
        self._line, self._began = "starting", time.monotonic()
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._show, args=[sys.stderr], daemon=True)

    def say(self, line: str) -> None:
        self._line = line

    def __enter__(self) -> Display:
        self.shown = True
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._thread.join()

    def _text(self) -> Text:
        count = f"{self.done}/{self.total} clauses, " if self.total else ""
        seconds = time.monotonic() - self._began
        return Text(f"[{count}{seconds:.0f} s] {one_line(self._line, 200)}", no_wrap=True)

    def _show(self, stream: TextIO) -> None:
        console = Console(file=stream)
        if not console.is_terminal:
            while not self._over.wait(_LOG_EVERY):
                console.print(self._text(), soft_wrap=True)
        elif not self._over.wait(0.5):
            spinner = Spinner("dots")
            with Live(
                spinner,
                console=console,
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            ) as live:
                while not self._over.wait(0.1):
                    spinner.text = self._text()
                    live.refresh()
