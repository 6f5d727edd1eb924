"""One command's or job's use of the network: whether it may, for how long, and what it has open."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Callable

from singular.config.context import Context
from singular.remote.failures import OFFLINE, TIMED_OUT, UnavailableError
from singular.system.errors import SingularError
from singular.trust.gates import Gates

if TYPE_CHECKING:
    from singular.remote.sources.packs import Pack
    from singular.remote.transport.repository import Repository

Progress = Callable[[str, int, int], None]


class NetworkBudget(ExitStack):
    """Use it in a `with` block. `in_terminal` lets registered sources see the user's credential variables."""

    def __init__(
        self,
        context: Context,
        seconds: float = float("inf"),
        *,
        in_terminal: bool = False,
        note: Callable[[str], None] = lambda text: None,
        progress: Progress = lambda label, done, total: None,
    ) -> None:
        super().__init__()
        self.context = context
        self.gates = Gates(context.settings)
        self.deadline = time.monotonic() + seconds
        self.in_terminal = in_terminal
        self._note = note
        self._noted: set[str] = set()
        self.progress = progress
        self.forbidden_by = "the `offline` setting" if context.settings["offline"] else ""
        # A load of what is stored asks nobody. Whatever installs or packs it has the figures looked up again.
        self.rechecks_stats = False
        self.repositories: dict[str, Repository] = {}
        self.snapshots: dict[str, Pack] = {}
        self.registry_entries: dict[str, dict[str, Any]] = {}
        self.looked_up: set[tuple[str, str]] = set()
        # Set once the registry has failed to answer, so that one command waits for it once.
        self.registry_failure: UnavailableError | None = None

    @property
    def ttl_seconds(self) -> float:
        return float(self.context.settings["cacheTtlHours"]) * 3600

    def note(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._note(text)

    def require_network(self, what: str) -> None:
        if self.forbidden_by:
            next_step = "use a pack (`singular sources add FILE`), or change that setting"
            raise UnavailableError(OFFLINE, what, f"as {self.forbidden_by} forbids the network", next_step)

    def time_for(self, what: str, most_seconds: float) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise UnavailableError(TIMED_OUT, what)
        return min(left, most_seconds)

    def company_authorities(self) -> str:
        """The path in `caBundle`. A relative one starts at the config file, never at the project."""
        given, environment = self.context.settings["caBundle"], self.context.environment
        path = environment.expand(given, environment.state_dir) if given else ""
        if path and not os.path.isfile(path):
            raise SingularError(f"caBundle names {path}, which is not a file", "correct it in config.json")
        return path
