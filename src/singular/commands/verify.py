"""`singular verify`: check installed skills against their recorded hashes. It needs no network and no git."""

from __future__ import annotations

from singular.commands.call import CWD, Action, Call, Result
from singular.commands.third_party import installs_in, scope_argument
from singular.remote.installer import recover_if_interrupted
from singular.remote.installs import PROJECT, differences
from singular.remote.lock_file import project_lock
from singular.state.errors import SingularError
from singular.state.text import counted, one_line


def _verify(call: Call) -> Result:
    context = call.context
    lock = project_lock(context.environment)
    if call.args.scope == PROJECT and not lock.exists:
        raise SingularError(f"there is no {lock.path}", "`singular add REF --scope project` writes one")
    recover_if_interrupted(context)
    checked = [(install, differences(install)) for install in installs_in(context, call.args.scope)]
    lines, entries = [], []
    for install, changed in checked:
        lines += [f"{what:<8} {install.folder}/{one_line(path)}" for path, what in changed]
        kinds = {kind: [path for path, what in changed if what == kind] for kind in ("changed", "missing", "added")}
        entries.append({"name": install.name, "ref": install.record.reference, "scope": install.scope, **kinds})
    differing = sum(bool(changed) for _, changed in checked)
    if differing:
        lines.append(f"{differing:,} of {counted(len(checked), 'skill')} failed verification.")
    elif checked:
        lines.append(f"{counted(len(checked), 'skill')} verified.")
    else:
        lines.append("Nothing to verify: no skill is installed by `singular add` or locked here.")
    return Result("\n".join(lines), {"ok": not differing, "skills": entries}, 1 if differing else 0)


ACTIONS = {"": Action(_verify, arguments=[scope_argument("only your own, or only the project's"), CWD])}
