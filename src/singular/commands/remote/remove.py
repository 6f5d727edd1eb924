"""`singular remove`: take out skills that `add` or `sync` installed, and nothing else."""

from __future__ import annotations

from typing import Any

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.remote.shared import FORCE, LOCK, NEVER_ASKS, failure_lines, kept_in, scope_argument, scopes_for
from singular.remote.actions.install import Failure, Installer
from singular.remote.actions.selection import to_remove
from singular.remote.installed.installs import Install
from singular.remote.installed.pins import unpin
from singular.system.errors import SingularError
from singular.trust.references import parse_reference

# A line for people, and a row for the JSON.
_Done = tuple[str, dict[str, Any]]


def _remove(call: Call) -> Result:
    done, failures = (_unpin if call.args.pin else _uninstall)(call)
    if not done and len(failures) == 1 == len(call.args.skills):
        raise failures[0].error
    lines, rows = [line for line, _ in done], [{**row, "outcome": "removed"} for _, row in done]
    lines += ["Left alone:", *failure_lines([failure.error for failure in failures])] if failures else []
    rows += [{"ref": failure.subject, "outcome": "failed", "error": failure.error.message} for failure in failures]
    return Result("\n".join(lines), {**(rows[0] if len(rows) == 1 else {}), "skills": rows}, 1 if failures else 0)


def _unpin(call: Call) -> tuple[list[_Done], list[Failure]]:
    done, failures = [], []
    for word in dict.fromkeys(call.args.skills):
        try:
            record = unpin(call.context, parse_reference(word))
            done.append((f"Forgot the pin of {record.reference}{record.via}", {"ref": record.reference}))
        except SingularError as error:
            failures.append(Failure.of_word(word, error))
    return done, failures


def _uninstall(call: Call) -> tuple[list[_Done], list[Failure]]:
    scopes, done, failures = scopes_for(call), list[_Done](), []
    chosen: dict[str, Install] = {}
    for word in call.args.skills:
        try:
            chosen.update({install.folder: install for _, install in to_remove(scopes, word)})
        except SingularError as error:
            failures.append(Failure.of_word(word, error))
    for scope in scopes:
        installer = Installer(scope, force=call.args.force)
        for step in installer.apply(installer.plan(one for one in chosen.values() if one.scope == scope.name)):
            install, record = step.install, step.install.record
            if step.error:
                failures.append(Failure(record.reference, step.error))
                continue
            call.context.log("info", "remove", ref=record.reference)
            row = {
                "ref": record.reference,
                "scope": install.scope,
                "folder": install.folder,
                "backup": step.backup or None,
            }
            done.append((f"Removed {record.reference}{record.via} from {install.folder}{kept_in(step.backup)}", row))
    return done, failures


_SKILLS = Argument("skills", nargs="+", metavar="NAME|REF", help="a folder name, a reference, a glob, or owner/repo")
_SCOPE = scope_argument("where to look, if it is installed in both")
_PIN = flag("--pin", "forget the reference's pin instead")
ACTIONS = {"": Action(_remove, arguments=[_SKILLS, FORCE, _SCOPE, _PIN, LOCK, NEVER_ASKS, CWD], changes=True)}
