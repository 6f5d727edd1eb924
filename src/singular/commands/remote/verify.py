"""`singular verify`: check installed skills against their hashes, and inspect them again. No network, no git."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result, flag
from singular.commands.remote.shared import LOCK, scope_argument, scopes_for
from singular.config.environment import Environment
from singular.remote.actions.admission import objections, refusal
from singular.remote.installed.installs import GENERATED, PROJECT, USER, Install, compare_files, lost_exec_bits
from singular.remote.installed.lock_file import project_lock
from singular.remote.installed.places import missing_links, skills_in
from singular.remote.installed.scopes import Scope
from singular.remote.installed.skill_folders import is_bytecode
from singular.system.text import counted, one_line

# The word is a key in the JSON.
_LOST_BIT = "lostExecBit"


def _verify(call: Call) -> Result:
    context, args = call.context, call.args
    if args.scope == PROJECT:
        project_lock(context.environment).require_existing()
    scopes = scopes_for(call)
    if args.lock and scopes[0].lock:
        scopes[0].lock.require_existing()
    checked = [(one, _compared(one, args.strict), objections(one)) for scope in scopes for one in scope.installs]
    # The host still loads what the lock has dropped, until `sync` removes it.
    checked += [(one, [], refused) for scope in scopes for one in scope.dropped if (refused := objections(one))]
    # Personal skills need not all be locked, unless the user asks about them alone.
    locked = [scope for scope in scopes if scope.lock and (scope.name == PROJECT or args.scope == USER or args.lock)]
    unlocked = [path for scope in locked for path in _not_in_lock(scope)] if args.strict else []
    lines = [line for each in checked for line in _described(context.environment, *each)]
    lines += [f"unlocked {one_line(path)} is not in the lock" for path in unlocked]
    lines += filter(None, map(Scope.sync_reminder, scopes))
    failed = sum(bool(refused) or any(what != GENERATED for _, what in found) for _, found, refused in checked)
    if failed := failed + len(unlocked):
        lines.append(f"{failed:,} of {counted(len(checked) + len(unlocked), 'skill')} failed verification.")
    elif checked:
        lines.append(f"{counted(len(checked), 'skill')} verified.")
    else:
        lines.append("Nothing to verify: no skill is installed by `singular add` or locked here.")
    data = {"ok": not failed, "skills": [_as_json(*each) for each in checked], "notInLock": unlocked}
    return Result("\n".join(lines), data, 1 if failed else 0)


def _compared(install: Install, strict: bool) -> list[tuple[str, str]]:
    """`compare_files`, and the links for other hosts, by their whole paths."""
    links = [(link, "changed" if os.path.lexists(link) else "missing") for link in missing_links(install)]
    return [*compare_files(install), *links, *((path, _LOST_BIT) for path in lost_exec_bits(install) if strict)]


def _not_in_lock(scope: Scope) -> list[str]:
    """A project's skills may also be in a folder that `add` never writes to, such as one host's own."""
    root, real = scope.places.root, scope.places.real
    folders = {*scope.places.hosts_by_folder, *map(real, glob.glob(f"{glob.escape(root)}/.*/skills") if root else ())}
    locked = {real(install.folder) for install in scope.locked.values()}
    # A link out of the project is not followed, but hosts would load what is there.
    outside = sorted(folder for folder in folders if not scope.places.may_read(folder))
    paths = (path for folder in sorted(folders - set(outside)) for path in skills_in(folder))
    return [*outside, *(path for path in paths if real(path) not in locked)]


def _described(
    environment: Environment, install: Install, found: list[tuple[str, str]], refused: list[str]
) -> Iterator[str]:
    for path, what in found:
        if what == _LOST_BIT:
            yield f"mode     {install.folder}/{one_line(path)} lost its exec bit; restore that with `chmod +x`"
            continue
        can_run = what == GENERATED and is_bytecode(path)
        remark = " (bytecode can run, and is not verified; it is safe to delete)" if can_run else ""
        yield f"{what:<8} {os.path.join(install.folder, one_line(path))}{remark}"
    if refused:
        error = refusal(environment, install, refused)
        yield f"refused  {error.message}\n  {error.next_step}"


def _as_json(install: Install, found: list[tuple[str, str]], refused: list[str]) -> dict[str, Any]:
    words = ("changed", "missing", "added", GENERATED, _LOST_BIT)
    kinds = {word: [path for path, what in found if what == word] for word in words}
    return {"name": install.name, "ref": install.record.reference, "scope": install.scope, **kinds, "refused": refused}


_STRICT = flag("--strict", "also fail on a skill that is not in the lock, and on a lost exec bit")
ACTIONS = {"": Action(_verify, arguments=[_STRICT, scope_argument("only your own, or only the project's"), LOCK, CWD])}
