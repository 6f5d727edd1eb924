"""`singular add`: install or update third-party skills, pinned and inspected."""

from __future__ import annotations

from functools import partial

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.framework.parsing import suggestion
from singular.commands.remote.add import report
from singular.commands.remote.add.picker import pick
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
from singular.remote.actions.adding import Adder, Target
from singular.remote.actions.install import Failure, Installer, Step
from singular.remote.actions.selection import installed_matches, parse_selector
from singular.remote.failures import NoSuchSkillError
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.pins import move_pins
from singular.remote.installed.scopes import Scope
from singular.remote.wording import LOCK_NAME
from singular.system.errors import SingularError, UsageError
from singular.system.text import one_line


def _add(call: Call) -> Result:
    args = call.args
    words, hosts = _words_and_hosts(call)
    if args.scope == PROJECT:
        require_project(call.context.environment)
    scopes, unread = _scopes(call, words)
    installers = [installer_for(call, scope) for scope in scopes]
    scopes[0].places.require_contained(hosts)
    with network_for(call) as network:
        adder = Adder(network, installers, update=args.update)
        targets, failures = _targets(call, adder, words)
        steps, unfetched = adder.plan(targets, hosts)
    is_single = len(words) == 1 and not adder.has_group
    failures += unfetched if is_single else unfetched + unread
    if len(words) == 1 and failures and (is_single or not targets):
        raise _with_choices(failures[0].error)
    was_asked = call.console.can_ask and not args.yes
    steps = _apply(call, adder.installers, _agreed(call, steps, failures, is_single) if was_asked else steps)
    result = report.Report(call, adder.installers, steps, failures)
    return result.of_one() if is_single else result.of_many(was_asked=was_asked)


def _words_and_hosts(call: Call) -> tuple[list[str], list[str]]:
    """The references, some of which a flag may have swallowed, and the hosts in the table's order."""
    args = call.args
    words = [*args.references, *(word for word in args.host + args.skill if "/" in word)]
    named, skills = (
        [one.strip() for word in given if "/" not in word for one in word.split(",")]
        for given in (args.host, args.skill)
    )
    for name in named or [""] * len(args.host):
        if name.lower() not in HOST_TABLE:
            otherwise = f"choose from: {', '.join(HOST_TABLE)}"
            raise UsageError(f'--host has no "{one_line(name, 80)}"', suggestion(name, HOST_TABLE, otherwise))
    if not words and (skills or not args.update):
        raise UsageError("name a skill or a repository", "for example, `singular add owner/repo --all`")
    hosts = [name for name in HOST_TABLE if name in map(str.lower, named)] or ([] if args.update else [DEFAULT_HOST])
    return [f"{word.rstrip('/')}@{skill}" for word in words for skill in skills] or words, hosts


def _scopes(call: Call, words: list[str]) -> tuple[list[Scope], list[Failure]]:
    """The scopes to look in. A project's lock that cannot be read stops no update of the user's own skills."""
    if not call.args.update or call.args.scope:
        return scopes_for(call, USER), []
    try:
        return scopes_for(call), []
    except SingularError as error:
        own = scopes_for(call, USER)
        if not all(installed_matches(own, parse_selector(word)) for word in words):
            raise
        return own, [Failure(LOCK_NAME, error)]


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
    """Ask the one question. A yes covers what has changed in installed skills; new ones need the answer `allow`."""
    on_yes = [step.if_agreed if step.if_agreed and step.needs_only_a_yes else step for step in steps]
    on_allow = on_yes if is_single else [step.if_agreed or step for step in steps]
    ready, possible = (sum(step.changes_folder for step in each) for each in (on_yes, on_allow))
    if not possible:
        return steps
    summary = report.summary(steps, failures, verbose=call.args.verbose)
    question = report.question(ready, possible, is_single=is_single, has_changes=on_yes != steps)
    answer = call.console.ask(summary, question).lower()
    if answer not in ("y", "yes", "allow"):
        raise SingularError("nothing was installed")
    return on_allow if answer == "allow" else on_yes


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
    Argument("--skill", nargs="+", action="extend", default=[], metavar="NAME", help="the same as REF@NAME"),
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
