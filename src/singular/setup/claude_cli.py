"""Registering and unregistering the plugin with the real `claude plugin` commands, wholly or not at all."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from singular.config.environment import Environment
from singular.setup.plugin_state import (
    MARKETPLACE,
    PLUGIN_ID,
    Registration,
    find_marketplace,
    is_enabled,
    registrations,
)
from singular.setup.programs import ProgramError, find_program, output_of, passed_on
from singular.system.errors import SingularError

CLAUDE_SECONDS = 180
_PASSED_ON = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_DISABLE_", "CLAUDE_CODE_PLUGIN_", "DISABLE_", "SSH_AUTH_SOCK")


class Step(NamedTuple):
    """The words after `claude plugin`, the words that undo them, and the project to run both in."""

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
    names = dict.fromkeys(found.marketplace_name for found in stale)
    updates = [_scoped("update", "", found.id, found.scope, found.project) for found in stale]
    return [*(Step(("marketplace", "update", name)) for name in names), *updates]


def steps_to_enable(environment: Environment, found: Registration) -> list[Step]:
    if is_enabled(environment, found, in_own_scope=True):
        return []
    return [_scoped("enable", "disable", found.id, found.scope, found.project)]


def steps_to_register(environment: Environment, folder: str, version: str, scope: str, *, enable: bool) -> list[Step]:
    """What is still to do for Claude Code to run `version` from `folder` in `scope`, and no other Singular."""
    steps = []
    marketplace = find_marketplace(environment.plugins_dir)
    if not (marketplace and marketplace.is_at(folder)):
        undo = ("add", marketplace.source) if marketplace else ("remove", MARKETPLACE)
        steps.append(Step(("marketplace", "add", folder), ("marketplace", *undo)))
    here = [found for found in registrations(environment) if found.applies_in(environment.cwd)]
    ours = [found for found in here if found.id == PLUGIN_ID]
    in_scope = next((found for found in ours if found.scope == scope), None)
    if not in_scope:
        steps.append(_scoped("install", "uninstall", PLUGIN_ID, scope, environment.cwd if scope != "user" else ""))
    elif enable:
        steps += steps_to_enable(environment, in_scope)
    steps += [_uninstalling(found) for found in here if found.id != PLUGIN_ID]
    return steps + steps_to_refresh([found for found in ours if found.version != version])


def _uninstalling(found: Registration) -> Step:
    return _scoped("uninstall", "install", found.id, found.scope, found.project)


def steps_to_unregister(environment: Environment, leaving: Sequence[Registration], *, everywhere: bool) -> list[Step]:
    """The marketplace goes with its last plugin. Removing it also removes what other projects installed from it."""
    steps = [_uninstalling(found) for found in leaving]
    staying = [found for found in registrations(environment) if found not in leaving]
    if find_marketplace(environment.plugins_dir) and (everywhere or all(found.id != PLUGIN_ID for found in staying)):
        steps.append(Step(("marketplace", "remove", MARKETPLACE)))
    return steps


def require_claude(environment: Environment) -> str:
    if claude := find_program(environment, "claude"):
        return claude
    raise SingularError(
        "Claude Code's `claude` command is not on PATH, so nothing was changed",
        "install Claude Code or add it to PATH; for another host, see `singular install --help`",
    )


def take_steps(environment: Environment, steps: Sequence[Step]) -> None:
    """Stop at the first step that fails, and undo those before it."""
    done: list[Step] = []
    for step in steps:
        claude = require_claude(environment)
        try:
            _run(environment, claude, step)
        except ProgramError as error:
            left = _undo(environment, claude, done)
            advice = f"undoing failed too; run `{left}`" if left else "nothing was changed; mend that and try again"
            raise SingularError(f"`{step}` failed: {error}", advice) from error
        except KeyboardInterrupt:
            _undo(environment, claude, [*done, step])
            raise
        done.append(step)


def _undo(environment: Environment, claude: str, done: list[Step]) -> str:
    """Returns the commands that could not be run."""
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
