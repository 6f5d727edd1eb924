"""`singular add`: install or update third-party skills, pinned and inspected."""

from __future__ import annotations

from functools import partial

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.framework.parsing import suggestion
from singular.commands.remote import add_report
from singular.commands.remote.picker import pick
from singular.commands.remote.shared import (
    CONSENT,
    FORCE,
    LOCK,
    YES,
    installer_for,
    network_for,
    scope_argument,
    scopes_for,
)
from singular.config.host_table import DEFAULT_HOST, HOST_TABLE
from singular.remote.actions.adding import Adder, Failure, Target
from singular.remote.actions.install import Installer, Step
from singular.remote.failures import NoSuchSkillError
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.pins import move_pins
from singular.system.errors import SingularError, UsageError
from singular.system.text import one_line


def _add(call: Call) -> Result:
    args = call.args
    words, hosts = _words_and_hosts(call)
    if args.scope == PROJECT:
        require_project(call.context.environment)
    installers = [installer_for(call, scope) for scope in scopes_for(call, "" if args.update else USER)]
    installers[0].scope.places.require_contained(hosts)
    with network_for(call) as network:
        adder = Adder(network, installers, update=args.update)
        targets, failures = _targets(call, adder, words)
        steps, unfetched = adder.plan(targets, hosts)
    failures += unfetched
    is_single = len(words) == 1 and not adder.has_group
    if len(words) == 1 and failures and (is_single or not targets):
        raise _with_choices(failures[0].error)
    was_asked = call.console.can_ask and not args.yes
    steps = _apply(call, adder.installers, _agreed(call, steps, failures, is_single) if was_asked else steps)
    report = add_report.Report(call, adder.installers, steps, failures)
    return report.of_one() if is_single else report.of_many(was_asked=was_asked)


def _words_and_hosts(call: Call) -> tuple[list[str], list[str]]:
    """The references, some of which `--host` may have swallowed, and the hosts in the table's order."""
    words = [*call.args.references, *(word for word in call.args.host if "/" in word)]
    named = [name.strip().lower() for word in call.args.host if "/" not in word for name in word.split(",")]
    if unknown := [name for name in named if name not in HOST_TABLE] or [""] * bool(call.args.host and not named):
        otherwise = f"choose from: {', '.join(HOST_TABLE)}"
        raise UsageError(f'--host has no "{one_line(unknown[0], 80)}"', suggestion(unknown[0], HOST_TABLE, otherwise))
    if not words and not call.args.update:
        raise UsageError("name a skill or a repository", "for example, `singular add owner/repo --all`")
    return words, [name for name in HOST_TABLE if name in named] or ([] if call.args.update else [DEFAULT_HOST])


def _targets(call: Call, adder: Adder, words: list[str]) -> tuple[list[Target], list[Failure]]:
    picker = partial(pick, call.console) if call.console.can_ask and not call.args.yes else None
    targets, failures = [] if words else adder.everything_installed(), []
    for word in words:
        try:
            targets += adder.targets(word, take_all=call.args.all, pick=picker)
        except SingularError as error:
            failures.append(Failure.of_word(word, error))
    return targets, failures


def _with_choices(error: SingularError) -> SingularError:
    if isinstance(error, NoSuchSkillError) and error.is_ambiguous:
        return SingularError(f"{error.message}, or pass --all", error.next_step)
    return error


def _agreed(call: Call, steps: list[Step], failures: list[Failure], is_single: bool) -> list[Step]:
    """Ask the one question. A yes is also consent to what has changed in skills that are there already."""
    agreed = [step.if_agreed or step for step in steps]
    if any(step.changes_folder for step in agreed):
        question = add_report.question(steps, is_single=is_single)
        if not call.console.confirm(add_report.summary(steps, failures), question):
            raise SingularError("nothing was installed")
    return agreed


def _apply(call: Call, installers: dict[str, Installer], steps: list[Step]) -> list[Step]:
    ended = []
    for name, installer in installers.items():
        ended += installer.apply([step for step in steps if step.install.scope == name])
    done = [step.install for step in ended if step.changes_folder]
    if call.args.update:
        move_pins(call.context, [install.record for install in done if install.scope == USER])
    for record in (install.record for install in done):
        call.context.log("info", "add", ref=record.reference, version=record.short_version, via=record.source)
    return ended


_ARGUMENTS = [
    Argument("references", nargs="*", metavar="REF", help="owner/repo@skill, owner/repo@glob-*, owner/repo, or a URL"),
    flag("--all", "take every skill of each repository"),
    flag("--update", "take the newest version of these skills or repositories; with none named, of everything"),
    Argument("--host", nargs="+", action="extend", default=[], metavar="NAME", help="install where these hosts look"),
    YES,
    *CONSENT,
    FORCE,
    scope_argument("for you (the default), or for this project and its singular.lock"),
    LOCK,
    CWD,
]
ACTIONS = {"": Action(_add, arguments=_ARGUMENTS, changes=True)}
