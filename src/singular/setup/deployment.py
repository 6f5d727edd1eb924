"""What `install`, `update` and `uninstall` change, and the record of what they did."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import NamedTuple

from singular.config.context import Context
from singular.config.processes import locate_program
from singular.hosts import all_hosts
from singular.hosts.host import Host
from singular.setup import wiring
from singular.setup.claude_cli import PluginCommand, steps_to_refresh, take_steps
from singular.setup.host_files.ledger import Ledger
from singular.setup.payload import Payload
from singular.setup.plugin_state import PluginState
from singular.setup.programs import ProgramError, reported_version
from singular.setup.release import Release
from singular.system.errors import SingularError

NAME_A_HOST = "name one: " + ", ".join(f"--{host.name}" for host in all_hosts())


class SetupResult(NamedTuple):
    """What became of the plugin, with the `claude` commands that it took, or of the state folder."""

    subject: str
    status: str
    path: str
    note: str
    steps: Sequence[PluginCommand] | None = None


class Deployment:
    """One run of a set-up command. Use it inside `locked()`. A dry run changes nothing."""

    def __init__(self, context: Context, *, dry_run: bool, force: bool = False) -> None:
        self.context, self.environment = context, context.environment
        self.dry_run, self.force = dry_run, force
        self.payload, self.plugin = Payload(context), PluginState(self.environment)
        self.outcomes: list[SetupResult | wiring.Change] = []
        self.remarks: list[str] = []

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.environment)

    @property
    def failed(self) -> bool:
        return any(outcome.status == wiring.FAILED for outcome in self.outcomes)

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext() if self.dry_run else self.payload.locked()

    def take_steps(self, steps: Sequence[PluginCommand]) -> None:
        if steps and not self.dry_run:
            self.plugin.forget()
            take_steps(self.environment, steps)

    def deploy(self, release: Release, steps: Sequence[PluginCommand], source: str = "") -> None:
        """Put `release` in place and take the steps: both or neither."""
        with self.payload.replaced_by(release, source):
            self.take_steps(steps)

    def apply(self, change: wiring.Change) -> wiring.Change:
        change = change if self.dry_run else wiring.apply(change, self.ledger, self.environment)
        self.outcomes.append(change)
        return change

    def steps_to_record(self, version: str) -> list[PluginCommand]:
        """Tell Claude Code of the payload's version. It runs the folder as it is, so without `claude` this can wait."""
        if not locate_program(self.environment, "claude"):
            return []
        ours = (found for found in self.plugin.here if found.runs_from(self.payload.folder))
        return steps_to_refresh([found for found in ours if found.version != version])

    def choose_hosts(self, named: Sequence[Host], scope: str, *, detect: bool, required: bool) -> list[Host]:
        """The `named` hosts and, with `detect`, all on this machine."""
        hosts = [host for host in all_hosts() if host in named or (detect and self._is_present(host, scope))]
        if required and not hosts:
            raise SingularError("no host was found on this machine", NAME_A_HOST)
        return hosts

    def _is_present(self, host: Host, scope: str) -> bool:
        try:
            path = host.config_path(self.environment, scope)
            if not (os.path.exists(path) or os.path.exists(f"{path}c")):  # As in .jsonc
                reported_version(self.environment, [host.name], host.variable)
        except ProgramError:
            return False
        return True
