"""What the commands about third-party skills share: their flags, and their use of the network."""

from __future__ import annotations

from singular.commands.framework.call import Argument, Call, flag
from singular.remote.actions.install import Installer
from singular.remote.budget import NetworkBudget
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.scopes import Scope
from singular.state.cleanup import sweep_work_folders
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
    seconds = float("inf") if console.in_terminal else chat_seconds
    return NetworkBudget(
        call.context, seconds, in_terminal=console.in_terminal, note=console.note, progress=console.progress
    )


def installer_for(call: Call, scope: Scope) -> Installer:
    """An installer with the consent that the command line gives."""
    if call.args.allow_scripts and not call.console.in_terminal:
        raise SingularError("--allow-scripts is refused here: no hook may supply it", "run the command in a terminal")
    return Installer(scope, force=call.args.force, allow_scripts=call.args.allow_scripts)


def kept_in(backup: str, indent: int = 2) -> str:
    """The line that names a backup, if there is one."""
    return f"\n{' ' * indent}Your edits are kept in {backup}" if backup else ""
