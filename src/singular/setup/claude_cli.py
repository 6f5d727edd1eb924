"""Registering and unregistering the plugin with the real `claude plugin` commands, wholly or not at all."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from singular.config.environment import Environment
from singular.config.processes import locate_program
from singular.setup.plugin_state import MARKETPLACE, PLUGIN_ID, PluginState, Registration, find_marketplace
from singular.setup.programs import ProgramError, output_of, passed_on
from singular.system.errors import SingularError

CLAUDE_SECONDS = 180
_PASSED_ON = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_PLUGIN_", "DISABLE_", "SSH_AUTH_SOCK")


class Step(NamedTuple):
    """One command: the words after `claude plugin`, the words that undo them, and the project to run both in."""

    words: tuple[str, ...]
    undo: tuple[str, ...] = ()
    project: str = ""

    def __str__(self) -> str:
        return shlex.join(["claude", "plugin", *self.words])


def _scoped(verb: str, undo: str, plugin_id: str, scope: str, project: str) -> Step:
    rest = (plugin_id, *(("--scope", scope) if scope != "user" else ()))
    return Step((verb, *rest), (undo, *rest) if undo else (), project)


def steps_to_refresh(stale: Sequence[Registration]) -> list[Step]:
    # Without the marketplace's own update first, Claude Code can miss the new version.
    names = dict.fromkeys(found.id.partition("@")[2] for found in stale)
    updates = [_scoped("update", "", found.id, found.scope, found.project) for found in stale]
    return [*(Step(("marketplace", "update", name)) for name in names), *updates]


def steps_to_enable(plugin: PluginState, found: Registration) -> list[Step]:
    if plugin.is_enabled_where_installed(found):
        return []
    return [_scoped("enable", "disable", found.id, found.scope, found.project)]


def steps_to_register(plugin: PluginState, folder: str, version: str, scope: str, *, enable: bool) -> list[Step]:
    """What is still to do for Claude Code to run `version` from `folder` in `scope`, and no other Singular."""
    environment, steps = plugin.environment, []
    marketplace = find_marketplace(environment.plugins_dir)
    if not (marketplace and marketplace.is_at(folder)):
        undo = ("add", marketplace.source) if marketplace else ("remove", MARKETPLACE)
        steps.append(Step(("marketplace", "add", folder), ("marketplace", *undo)))
    ours = [found for found in plugin.here if found.id == PLUGIN_ID]
    in_scope = next((found for found in ours if found.scope == scope), None)
    if not in_scope:
        steps.append(_scoped("install", "uninstall", PLUGIN_ID, scope, environment.cwd if scope != "user" else ""))
    elif enable:
        steps += steps_to_enable(plugin, in_scope)
    steps += [_uninstalling(found) for found in plugin.here if found.id != PLUGIN_ID]
    return steps + steps_to_refresh([found for found in ours if found.version != version])


def _uninstalling(found: Registration) -> Step:
    return _scoped("uninstall", "install", found.id, found.scope, found.project)


def steps_to_unregister(plugin: PluginState, leaving: Sequence[Registration], *, everywhere: bool) -> list[Step]:
    """Uninstall `leaving`, and the marketplace with its last plugin. That also removes other projects' installs."""
    steps = [_uninstalling(found) for found in leaving]
    is_needed = any(found.id == PLUGIN_ID and found not in leaving for found in plugin.registrations)
    if find_marketplace(plugin.environment.plugins_dir) and (everywhere or not is_needed):
        steps.append(Step(("marketplace", "remove", MARKETPLACE)))
    return steps


def require_claude(environment: Environment) -> str:
    if claude := locate_program(environment, "claude"):
        return claude
    raise SingularError(
        "Claude Code's `claude` command is not on PATH, so nothing was changed",
        "install Claude Code or add it to PATH; for another host, see `singular install --help`",
    )


def take_steps(plugin: PluginState, steps: Sequence[Step]) -> None:
    """Run the steps in order. If one fails, undo those before it."""
    environment = plugin.environment
    done: list[Step] = []
    for step in steps:
        claude = require_claude(environment)
        plugin.forget()
        try:
            _run(environment, claude, step)
        except ProgramError as error:
            left = _undo(environment, claude, done)
            advice = f"undoing failed too; run `{left}`" if left else "nothing was changed; fix that and try again"
            raise SingularError(f"`{step}` failed: {error}", advice) from error
        except KeyboardInterrupt:
            _undo(environment, claude, [*done, step])
            raise
        done.append(step)


def _undo(environment: Environment, claude: str, done: list[Step]) -> str:
    """Undo the steps, last first. Returns the commands that failed."""
    left = []
    for step in (Step(step.undo, project=step.project) for step in reversed(done) if step.undo):
        try:
            _run(environment, claude, step)
        except ProgramError:
            left.append(str(step))
    return "; ".join(left)


def _run(environment: Environment, claude: str, step: Step) -> None:
    variables = passed_on(environment, *_PASSED_ON)
    if variables.get("CLAUDE_CONFIG_DIR"):
        variables["CLAUDE_CONFIG_DIR"] = environment.claude_dir
    if variables.get("CLAUDE_CODE_PLUGIN_CACHE_DIR"):
        variables["CLAUDE_CODE_PLUGIN_CACHE_DIR"] = environment.plugins_dir
    command = [claude, "plugin", *step.words]
    output_of(environment, command, seconds=CLAUDE_SECONDS, variables=variables, cwd=step.project)
