"""Notes, progress and questions on standard error."""

from __future__ import annotations

import sys
import time

from singular.commands.framework.call import Console
from singular.system.text import visible

_PROGRESS_PAUSE_SECONDS = 0.1


class TerminalConsole(Console):
    in_terminal = True

    def __init__(self, *, verbose: bool = False, quiet: bool = False) -> None:
        self.can_ask = sys.stdin is not None and sys.stdin.isatty()
        self._verbose = verbose
        self._quiet = quiet
        self._animated = sys.stderr.isatty() and not quiet
        self._last_drawn = time.monotonic()
        self._drawn_width = 0

    def say(self, text: str) -> None:
        self.clear_progress()
        print(visible(text), file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        if not self._quiet:
            self.say(f"singular: {text}")

    def detail(self, text: str) -> None:
        if self._verbose:
            self.note(text)

    def progress(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self.clear_progress()
        elif self._animated and time.monotonic() - self._last_drawn >= _PROGRESS_PAUSE_SECONDS:
            line = f"{visible(label)} {done:,}/{total:,} ({100 * done // total}%)".ljust(self._drawn_width)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._last_drawn, self._drawn_width = time.monotonic(), len(line)

    def clear_progress(self) -> None:
        if self._drawn_width:
            print("\r" + " " * self._drawn_width + "\r", end="", file=sys.stderr, flush=True)
            self._drawn_width = 0

    def confirm(self, plan: str, question: str) -> bool:
        if not self.can_ask:
            return False
        self.say(plan)
        print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")
