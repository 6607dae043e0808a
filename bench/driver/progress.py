"""Progress on standard error: a bar on a terminal, and otherwise a line for each case."""

from __future__ import annotations

import shutil
import sys
import time

_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._start_s = time.monotonic()
        self._last_case = ""
        self._on_terminal = sys.stderr.isatty()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()

    def start(self, case: str, contender: str) -> None:
        status = f"{self._done}/{self._total} runs{self._forecast()}: {case}"
        if self._on_terminal:
            bar = "#" * (_BAR_WIDTH * self._done // self._total)
            line = f"[{bar:{_BAR_WIDTH}}] {status}: {contender}"
            width = shutil.get_terminal_size().columns - 1
            print(_ERASE_LINE + line[:width], end="", file=sys.stderr, flush=True)
        elif case != self._last_case:
            print(status, file=sys.stderr)
        self._last_case = case
        self._done += 1

    def warn(self, message: str) -> None:
        self._erase()
        print(message, file=sys.stderr)

    def _forecast(self) -> str:
        if self._done == 0:
            return ""
        each_s = (time.monotonic() - self._start_s) / self._done
        minutes, seconds = divmod(round(each_s * (self._total - self._done)), 60)
        return f", {each_s:.1f} s each, {minutes}:{seconds:02} left"

    def _erase(self) -> None:
        if self._on_terminal:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
