"""Progress on standard error: a live bar on a terminal or in a notebook, and a line now and then elsewhere."""

from __future__ import annotations

import sys
import time

BAR_WIDTH = 20
LOGGED_INTERVAL_S = 5


class ProgressBar:
    def __init__(self, name: str, is_shown: bool) -> None:
        self.prefix = f"gputune: tuning {name}"
        self.stream = sys.stderr if is_shown else None
        self.is_live = self.stream is not None and (self.stream.isatty() or "ipykernel" in sys.modules)
        self.next_line_s = 0.0
        self.width = 0

    def update(self, fraction: float, text: str) -> None:
        if self.is_live:
            bar = "=" * round(fraction * BAR_WIDTH)
            self._write(f"{self.prefix} [{bar:{BAR_WIDTH}}] {text}", "")
        elif time.monotonic() >= self.next_line_s:
            self.next_line_s = time.monotonic() + LOGGED_INTERVAL_S
            self._write(f"{self.prefix}: {text}", "\n")

    def finish(self, text: str) -> None:
        self._write(f"{self.prefix}: {text}", "\n")

    def clear(self) -> None:
        if self.width:
            self._write("", "\r")

    def _write(self, line: str, end: str) -> None:
        if self.stream is None:
            return
        self.stream.write(f"\r{line:{self.width}}{end}" if self.is_live else line + end)
        self.stream.flush()
        self.width = 0 if end else max(self.width, len(line))
