"""`singular verify`: check installed skills against their hashes, and inspect them again. No network, no git."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result
from singular.commands.remote.shared import scope_argument
from singular.config.environment import Environment
from singular.remote.actions.admission import objections, refusal
from singular.remote.installed.batch import recover_if_interrupted
from singular.remote.installed.installs import GENERATED, PROJECT, Install, compare_files
from singular.remote.installed.lock_file import project_lock
from singular.remote.installed.scopes import scopes_named
from singular.remote.installed.skill_folders import is_bytecode
from singular.system.text import counted, one_line


def _verify(call: Call) -> Result:
    context = call.context
    if call.args.scope == PROJECT:
        project_lock(context.environment).require_existing()
    recover_if_interrupted(context)
    scopes = list(scopes_named(context, call.args.scope))
    checked = [(install, compare_files(install), objections(install)) for scope in scopes for install in scope.installs]
    # The host still loads what the lock has dropped, until `sync` removes it.
    dropped = (install for scope in scopes for install in scope.dropped if install.scope == PROJECT)
    checked += [(install, [], refused) for install in dropped if (refused := objections(install))]
    lines = [line for each in checked for line in _described(context.environment, *each)]
    failed = sum(bool(refused) or any(what != GENERATED for _, what in found) for _, found, refused in checked)
    if failed:
        lines.append(f"{failed:,} of {counted(len(checked), 'skill')} failed verification.")
    elif checked:
        lines.append(f"{counted(len(checked), 'skill')} verified.")
    else:
        lines.append("Nothing to verify: no skill is installed by `singular add` or locked here.")
    data = {"ok": not failed, "skills": [_as_json(*each) for each in checked]}
    return Result("\n".join(lines), data, 1 if failed else 0)


def _described(
    environment: Environment, install: Install, found: list[tuple[str, str]], refused: list[str]
) -> Iterator[str]:
    for path, what in found:
        can_run = what == GENERATED and is_bytecode(path)
        remark = " (bytecode can run, and is not verified; it is safe to delete)" if can_run else ""
        yield f"{what:<8} {install.folder}/{one_line(path)}{remark}"
    if refused:
        error = refusal(environment, install, refused)
        yield f"refused  {error.message}\n  {error.next_step}"


def _as_json(install: Install, found: list[tuple[str, str]], refused: list[str]) -> dict[str, Any]:
    words = ("changed", "missing", "added", GENERATED)
    kinds = {word: [path for path, what in found if what == word] for word in words}
    return {"name": install.name, "ref": install.record.reference, "scope": install.scope, **kinds, "refused": refused}


ACTIONS = {"": Action(_verify, arguments=[scope_argument("only your own, or only the project's"), CWD])}
