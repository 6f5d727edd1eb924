"""`singular update`: replace the installed copy, keeping the one before it."""

from __future__ import annotations

import os
from contextlib import nullcontext
from typing import Callable, NamedTuple

from singular import __version__
from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.setup.claude_cli import Step, steps_to_refresh, steps_to_register, take_steps
from singular.setup.deployment import deploy, steps_to_follow
from singular.setup.ledger import Ledger
from singular.setup.payload import Payload
from singular.setup.plugin_state import Registration, manifest_of, registrations_here
from singular.setup.release import Release, release_from, running_release, version_order
from singular.system.errors import SingularError, UsageError
from singular.system.paths import is_within

_RESTART = "New sessions of your hosts will use it."


class _Plan(NamedTuple):
    """`latest` is what `origin` offers. `carry_out` returns what to tell the user."""

    current: str
    latest: str
    origin: str
    available: bool
    steps: list[Step]
    carry_out: Callable[[], str]


def _update(call: Call) -> Result:
    args = call.args
    if args.source is not None and not args.source.strip():
        raise UsageError("--from is empty", "give a singular.pyz, a clone or a git URL")
    only_looking = args.check or args.dry_run or args.json
    payload = Payload(call.context)
    with nullcontext() if only_looking else payload.locked():
        here = registrations_here(call.context.environment)
        if not (here or payload.exists or only_looking):
            raise SingularError("Singular is not installed, so there is nothing to update", "run `singular install`")
        foreign = [found for found in here if not found.runs_from(payload.folder)]
        if foreign and not args.source:
            plan = _plan_by_marketplace(call, payload, foreign, only_looking)
        else:
            plan = _plan_by_payload(call, payload, foreign[0] if foreign else None)
        if not only_looking:
            return Result(plan.carry_out())
    if args.json and plan.available and not (args.check or args.dry_run):
        call.console.note("--json only reports; run `singular update` without it to install")
    lines = [_up_to_date(plan.current, plan.latest, plan.origin)]
    if plan.available:
        lines = [f"Update available: {plan.current} -> {plan.latest}, from {plan.origin}"]
    if args.dry_run:
        lines += [*(f"  would run: {step}" for step in plan.steps), "This was a dry run: nothing was changed."]
    return Result("\n".join(lines), {"current": plan.current, "latest": plan.latest, "updateAvailable": plan.available})


def _up_to_date(current: str, latest: str, origin: str) -> str:
    return f"Singular {current} is up to date: {origin} has {'the same' if latest == current else latest}."


def _candidate(call: Call, payload: Payload, current: str) -> Release:
    """What --from names; else this program if it is newer; else what the last --from named; else this program."""
    if call.args.source:
        return release_from(call.context, call.args.source)
    running = running_release()
    if not payload.source or version_order(running.version) > version_order(current):
        return running
    try:
        return release_from(call.context, payload.source)
    except SingularError as error:
        raise SingularError(error.message, "the last --from named it; give --from again") from error


def _plan_by_payload(call: Call, payload: Payload, foreign: Registration | None) -> _Plan:
    environment, asked = call.context.environment, bool(call.args.source)
    current = foreign.version if foreign else payload.version or ("unknown" if payload.exists else __version__)
    release = _candidate(call, payload, current)
    older = version_order(release.version) < version_order(current)
    differs = release.version != current or ((payload.exists or bool(foreign)) and not payload.holds(release))
    version = current if older and not asked else release.version
    if foreign:
        steps = steps_to_register(environment, payload.folder, version, foreign.scope, enable=False)
    else:
        steps = steps_to_follow(environment, payload, version)
    is_own_copy = is_within(os.path.realpath(release.origin), os.path.realpath(payload.folder))

    def carry_out() -> str:
        if older and not asked:
            take_steps(environment, steps)
        else:
            is_previous = is_within(os.path.realpath(release.origin), os.path.realpath(payload.previous))
            deploy(
                environment,
                payload,
                release,
                steps,
                release.origin if asked and not (is_own_copy or is_previous) else "",
            )
        if foreign:
            Ledger(environment).note_claude_dir(environment.claude_dir, registered=True)
            return (
                f"Claude Code now runs Singular {version} from {payload.folder}, not from its marketplace. {_RESTART}"
            )
        if differs and (asked or not older):
            verb = "Went back" if older else "Updated"
            return f"{verb} from {current} to {version}; the earlier copy is in {payload.previous}. {_RESTART}"
        if is_own_copy:
            return (
                f"Singular {current} is installed, and knows of no newer one. To get one, give --from FILE or GIT-URL."
            )
        return _up_to_date(current, release.version, release.origin)

    return _Plan(current, release.version, release.origin, differs and not older, steps, carry_out)


def _plan_by_marketplace(call: Call, payload: Payload, installed: list[Registration], only_looking: bool) -> _Plan:
    """Claude Code fetches the plugin itself. The copy that other hosts use follows it."""
    environment, found = call.context.environment, installed[0]
    marketplace, steps = found.marketplace, steps_to_refresh(installed)
    if not marketplace:
        raise SingularError(f"the marketplace of {found.id} is gone", "run `singular install --force`")
    latest = found.version
    if only_looking and not (marketplace.git_url or marketplace.folder):
        raise SingularError(f"only Claude Code can read {marketplace.source}", "run `singular update` without flags")
    if only_looking:
        latest = release_from(call.context, marketplace.git_url or found.root).version

    def carry_out() -> str:
        if call.context.settings["offline"] and not marketplace.folder:
            raise SingularError(f"{marketplace.source} was not contacted while offline", "give --from a file on disk")
        take_steps(environment, steps)
        fresh = next((each for each in registrations_here(environment) if each.id == found.id), found)
        if payload.exists and version_order(str(manifest_of(fresh.root).get("version"))) > version_order(
            payload.version
        ):
            deploy(environment, payload, release_from(call.context, fresh.root), [])
        if fresh.version == found.version:
            return _up_to_date(found.version, fresh.version, marketplace.source)
        return f"Updated from {found.version} to {fresh.version}, from {marketplace.source}. {_RESTART}"

    available = version_order(latest) > version_order(found.version)
    return _Plan(found.version, latest, marketplace.source, available, steps, carry_out)


ACTIONS = {
    "": Action(
        _update,
        "Replace the installed Singular. Like --check, --json only reports.",
        [
            Argument(
                "--from", dest="source", metavar="SOURCE", help="a singular.pyz, a clone or a git URL[#ref]; remembered"
            ),
            flag("--check", "only say whether there is an update"),
            flag("--dry-run", "also show the commands that would run"),
            CWD,
        ],
        any_config=True,
    )
}
