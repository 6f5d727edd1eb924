"""One command's or job's use of the network: whether it is allowed, and for how long."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Callable, TypeVar, cast

from singular.config.context import Context
from singular.remote.failures import OFFLINE, TIMED_OUT, UnavailableError
from singular.system.errors import SingularError
from singular.trust.gates import Gates

T = TypeVar("T")


class NetworkBudget(ExitStack):
    """The deadline and permissions of one command's network use. What clients open is closed with its `with` block.

    `in_terminal` lets registered sources see the user's credential variables.
    """

    def __init__(
        self,
        context: Context,
        seconds: float = float("inf"),
        *,
        in_terminal: bool = False,
        note: Callable[[str], None] = lambda text: None,
        progress: Callable[[str, int, int], None] = lambda label, done, total: None,
    ) -> None:
        super().__init__()
        self.context = context
        self.environment = context.environment
        self.gates = Gates(context.settings)
        self.deadline = time.monotonic() + seconds
        self.ttl_seconds: float = context.settings["cacheTtlHours"] * 3600
        self.in_terminal = in_terminal
        self._note = note
        self._noted: set[str] = set()
        self.progress = progress
        self.forbidden_by = "the `offline` setting" if context.settings["offline"] else ""
        # Loading a stored skill makes no request. Installing or packing it looks up its registry stats again.
        self.rechecks_stats = False
        self._shared: dict[type, object] = {}

    def shared(self, kind: type[T]) -> T:
        """The one instance of `kind` under this budget, made on first use. Each client keeps its cache in one."""
        return cast(T, self._shared.setdefault(kind, kind()))

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._note(text)

    def tracked(self, label: str, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield `items`, and report progress after each."""
        for done, item in enumerate(items, 1):
            yield item
            self.progress(label, min(done, total), total)

    def require_network(self, what: str) -> None:
        if self.forbidden_by:
            next_step = "use a pack (`singular sources add FILE`), or change that setting"
            raise UnavailableError(OFFLINE, what, f"as {self.forbidden_by} forbids the network", next_step)

    def time_for(self, what: str, most_seconds: float) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise UnavailableError(TIMED_OUT, what)
        return min(left, most_seconds)

    def ca_bundle(self) -> str:
        """The CA file in `caBundle`, or "". A relative path starts at the config file, never at the project."""
        given = self.context.settings["caBundle"]
        path = self.environment.expand(given, self.environment.state_dir) if given else ""
        if path and not os.path.isfile(path):
            raise SingularError(f"caBundle names {path}, which is not a file", "correct it in config.json")
        return path
