"""What the commands about third-party skills share: their flags, their use of the network, and scopes."""

from __future__ import annotations

import os

from singular.commands.framework.call import Argument, Call, flag
from singular.config.context import Context
from singular.remote.budget import NetworkBudget
from singular.remote.installed.installs import PROJECT, USER, Install, read_installs
from singular.remote.installed.lock_file import ProjectLock, project_lock
from singular.state.work_folders import sweep_work_folders
from singular.system.errors import SingularError

# hooks.json gives `/singular` 120 s, and the host discards everything from a hook that takes longer.
MAX_CHAT_SECONDS = 100

REFERENCE = Argument("reference", metavar="REF", help="owner/repo@skill, owner/repo#COMMIT@skill, or a pasted URL")
ALLOW_SCRIPTS = flag("--allow-scripts", "also install scripts, exec bits and allowed-tools (not from /singular)")
FORCE = flag("--force", "go ahead despite local edits, and keep a backup of them")
YES = flag("--yes", "do not ask", "-y")
NEVER_ASKS = flag("--yes", "accepted for the sake of scripts; this command never asks", "-y")


def scope_argument(meaning: str) -> Argument:
    return Argument("--scope", type=str.lower, choices=(USER, PROJECT), help=meaning)


def network_for(call: Call, chat_seconds: float = MAX_CHAT_SECONDS) -> NetworkBudget:
    console = call.console
    sweep_work_folders(call.context.environment)
    seconds = float("inf") if console.in_terminal else min(chat_seconds, MAX_CHAT_SECONDS)
    return NetworkBudget(
        call.context, seconds, in_terminal=console.in_terminal, note=console.note, progress=console.progress
    )


def scripts_are_allowed(call: Call) -> bool:
    if call.args.allow_scripts and not call.console.in_terminal:
        raise SingularError("--allow-scripts is refused here: no hook may supply it", "run the command in a terminal")
    return bool(call.args.allow_scripts)


def user_installs(context: Context) -> list[Install]:
    """Those in the skills folder that is in use."""
    folder = os.path.realpath(context.environment.skills_dir)
    installs = read_installs(context)
    return [one for one in installs if one.scope == USER and os.path.realpath(os.path.dirname(one.folder)) == folder]


def project_versions(context: Context, lock: ProjectLock) -> dict[str, list[Install]]:
    """By folder: what the lock says, then what this machine last put there, which a `git pull` may have outdated."""
    versions: dict[str, list[Install]] = {}
    recorded = [one for one in read_installs(context) if os.path.dirname(one.folder) == lock.skills_dir]
    for install in [*lock.read(), *recorded]:
        versions.setdefault(install.folder, []).append(install)
    return versions


def installs_in(context: Context, scope: str | None) -> list[Install]:
    """With no scope, both. A project's are those in its lock, with what this machine knows of each."""
    own = {(one.folder, one.record.content_hash): one.record.source for one in read_installs(context)}
    locked = project_lock(context.environment).read() if scope != USER else []
    return [
        *(user_installs(context) if scope != PROJECT else []),
        *(
            one._replace(record=one.record._replace(source=own.get((one.folder, one.record.content_hash), "")))
            for one in locked
        ),
    ]
