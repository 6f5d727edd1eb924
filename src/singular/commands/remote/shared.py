"""What the commands about third-party skills share: their flags, and their use of the network."""

from __future__ import annotations

from collections.abc import Sequence

from singular.commands.framework.call import Argument, Call, flag
from singular.remote.actions.admission import listed
from singular.remote.actions.install import Installer, Step
from singular.remote.budget import NetworkBudget
from singular.remote.installed.batch import recover_if_interrupted
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.scopes import Scope, scopes_named
from singular.state.cleanup import sweep_work_folders
from singular.system.errors import SingularError, UsageError
from singular.trust.consent import FLAGS
from singular.trust.strict_frontmatter import SETTING_VALUES

# hooks.json gives `/singular` 120 s, and the host discards everything from a hook that takes longer.
MAX_CHAT_SECONDS = 100

CONSENT = (
    flag("--allow-scripts", "also install scripts, exec bits and allowed-tools (not from /singular)"),
    flag("--allow-settings", f"also install {', '.join(SETTING_VALUES)} (not from /singular)"),
)
LOCK = Argument("--lock", metavar="FILE", help="your own lock, in place of the `userLock` setting; means --scope user")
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


def scopes_for(call: Call, default: str = "") -> list[Scope]:
    """The scopes that `--scope` and `--lock` name, or else the `default` one, or else both."""
    name, lock = call.args.scope, getattr(call.args, "lock", None)
    if lock is not None and (name == PROJECT or not lock.strip()):
        raise UsageError("--lock names a file for your own skills", "a project's lock is singular.lock in its root")
    if lock and not call.console.in_terminal:
        raise SingularError("--lock works in a terminal only", "set `userLock` there, with `singular config set`")
    recover_if_interrupted(call.context)
    return list(scopes_named(call.context, USER if lock else name or default, call.path(lock) if lock else ""))


def installer_for(call: Call, scope: Scope) -> Installer:
    """An installer with the consent that the command line gives."""
    tiers = [tier for tier in FLAGS if getattr(call.args, f"allow_{tier}")]
    if tiers and not call.console.in_terminal:
        raise SingularError(
            f"{FLAGS[tiers[0]]} is refused here: no hook may supply it", "run the command in a terminal"
        )
    return Installer(scope, force=call.args.force, allowed_tiers=tiers)


def allowed_lines(step: Step) -> list[str]:
    return [f"Allowed by {grounds}:{listed(findings)}" for grounds, findings in step.allowed]


def failure_lines(errors: Sequence[SingularError]) -> list[str]:
    """Each cause with its next step. A step that several share is given once, after the last of them."""
    by_step: dict[str, dict[str, None]] = {}
    for error in errors:
        by_step.setdefault(error.next_step, {})[error.message] = None
    lines = []
    for next_step, messages in by_step.items():
        lines += [*(f"  {message}" for message in messages), *([f"  -> {next_step}"] if next_step else [])]
    return lines


def kept_in(backup: str, indent: int = 2) -> str:
    """The line that names a backup, if there is one."""
    return f"\n{' ' * indent}Your edits are kept in {backup}" if backup else ""
