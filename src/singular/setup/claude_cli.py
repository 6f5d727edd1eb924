"""Registering and unregistering the plugin with the real `claude plugin` commands, wholly or not at all."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from singular.config.environment import Environment
from singular.config.processes import locate_program
from singular.setup.plugin_state import MARKETPLACE, PLUGIN_ID, PluginState, Registration, find_marketplace
from singular.setup.programs import ProgramError, output_of
from singular.system.errors import SingularError

CLAUDE_SECONDS = 180
_INHERITED = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_PLUGIN_", "DISABLE_", "SSH_AUTH_SOCK")
_UNDO = {"install": "uninstall", "uninstall": "install", "enable": "disable"}


class PluginCommand(NamedTuple):
    """One command: the words after `claude plugin`, the words that undo them, and the project to run both in."""

    words: tuple[str, ...]
    undo: tuple[str, ...] = ()
    project: str = ""

    def __str__(self) -> str:
        return shlex.join(["claude", "plugin", *self.words])


def _step(verb: str, found: Registration) -> PluginCommand:
    rest = (found.id, *(("--scope", found.scope) if found.scope != "user" else ()))
    return PluginCommand((verb, *rest), (_UNDO[verb], *rest) if verb in _UNDO else (), found.project)


def steps_to_refresh(stale: Sequence[Registration]) -> list[PluginCommand]:
    # Without the marketplace's own update first, Claude Code can miss the new version.
    names = dict.fromkeys(found.id.partition("@")[2] for found in stale)
    return [PluginCommand(("marketplace", "update", name)) for name in names] + [
        _step("update", found) for found in stale
    ]


def steps_to_enable(plugin: PluginState, found: Registration) -> list[PluginCommand]:
    return [] if plugin.is_enabled_where_installed(found) else [_step("enable", found)]


def steps_to_register(
    plugin: PluginState, folder: str, version: str, scope: str, *, enable: bool
) -> list[PluginCommand]:
    """What is still to do for Claude Code to run `version` from `folder` in `scope`, and no other Singular."""
    environment, steps = plugin.environment, []
    marketplace = find_marketplace(environment.plugins_dir)
    if not (marketplace and marketplace.is_at(folder)):
        undo = ("add", marketplace.source) if marketplace else ("remove", MARKETPLACE)
        steps.append(PluginCommand(("marketplace", "add", folder), ("marketplace", *undo)))
    ours = [found for found in plugin.here if found.id == PLUGIN_ID]
    in_scope = next((found for found in ours if found.scope == scope), None)
    if not in_scope:
        steps.append(_step("install", Registration(PLUGIN_ID, scope, environment.cwd if scope != "user" else "")))
    elif enable:
        steps += steps_to_enable(plugin, in_scope)
    steps += [_step("uninstall", found) for found in plugin.here if found.id != PLUGIN_ID]
    return steps + steps_to_refresh([found for found in ours if found.version != version])


def steps_to_unregister(
    plugin: PluginState, leaving: Sequence[Registration], *, everywhere: bool
) -> list[PluginCommand]:
    """Uninstall `leaving`, and the marketplace with its last plugin. That also removes other projects' installs."""
    steps = [_step("uninstall", found) for found in leaving]
    is_needed = any(found.id == PLUGIN_ID and found not in leaving for found in plugin.registrations)
    if find_marketplace(plugin.environment.plugins_dir) and (everywhere or not is_needed):
        steps.append(PluginCommand(("marketplace", "remove", MARKETPLACE)))
    return steps


def require_claude(environment: Environment, other_hosts: Callable[[], str] = str) -> None:
    if not locate_program(environment, "claude"):
        others = other_hosts() or "For another host, see `singular install --help`"
        raise SingularError(
            "Claude Code's `claude` command is not on PATH, so nothing was changed",
            f"install Claude Code or add it to PATH. {others}",
        )


def take_steps(environment: Environment, steps: Sequence[PluginCommand]) -> None:
    """Run the steps in order. If one fails, undo those before it."""
    require_claude(environment)
    for done, step in enumerate(steps):
        try:
            _run(environment, step)
        except ProgramError as error:
            left = _undo(environment, steps[:done])
            advice = f"undoing failed too; run `{left}`" if left else "nothing was changed; fix that and try again"
            raise SingularError(f"`{step}` failed: {error}", advice) from error
        except KeyboardInterrupt:
            _undo(environment, steps[: done + 1])
            raise


def _undo(environment: Environment, done: Sequence[PluginCommand]) -> str:
    """Undo the steps, last first. Returns the commands that failed."""
    left = []
    for step in (PluginCommand(step.undo, project=step.project) for step in reversed(done) if step.undo):
        try:
            _run(environment, step)
        except ProgramError:
            left.append(str(step))
    return "; ".join(left)


def _run(environment: Environment, step: PluginCommand) -> None:
    absolute = {"CLAUDE_CONFIG_DIR": environment.claude_dir, "CLAUDE_CODE_PLUGIN_CACHE_DIR": environment.plugins_dir}
    moved = {name: folder for name, folder in absolute.items() if environment.variables.get(name)}
    command = ["claude", "plugin", *step.words]
    output_of(environment, command, seconds=CLAUDE_SECONDS, inherit=_INHERITED, variables=moved, cwd=step.project)
