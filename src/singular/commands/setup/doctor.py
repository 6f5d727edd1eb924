"""`singular doctor`: check everything that a hint depends on, and say how to fix what is wrong."""

from __future__ import annotations

import os
from collections.abc import Iterator

from singular import __version__
from singular.commands.framework.call import CWD, Action, Call, Result
from singular.config.environment import Environment
from singular.config.processes import locate_program
from singular.hosts import hosts_set_up
from singular.hosts.claude import CLAUDE
from singular.hosts.host import Host
from singular.library.library import Library
from singular.setup.doctor import FAIL, OK, WARN, CheckResult, check_machine
from singular.setup.doctor.check_entries import check_entries
from singular.setup.doctor.check_plugin import check_plugin
from singular.setup.plugin_state import PluginState
from singular.system.errors import SingularError, describe_os_error
from singular.system.text import counted, one_line


def _guarded(check: str, findings: Iterator[CheckResult]) -> Iterator[CheckResult]:
    """The findings of one check. If it cannot finish, that is a finding too, and the other checks still run."""
    try:
        yield from findings
    except SingularError as error:
        yield CheckResult(check, FAIL, error.message, error.next_step or "fix that, and run this again")
    except OSError as error:
        yield CheckResult(check, FAIL, describe_os_error(error), "check the path, its permissions and free space")


def _index(call: Call, host: Host, opened: list[Library]) -> Iterator[CheckResult]:
    library = Library(call.context, host)
    library.refresh(verify=True, progress=call.console.progress)
    opened.append(library)
    yield from check_machine.check_index(call.context, library)


def _has_claude(environment: Environment) -> bool:
    return bool(locate_program(environment, CLAUDE.name)) or os.path.isdir(environment.plugins_dir)


def _findings(call: Call) -> list[CheckResult]:
    context = call.context
    findings = list(check_machine.check_settings_file(context, context.see_as_hooks()))
    plugin = PluginState(context.environment)
    opened: list[Library] = []
    findings += check_machine.check_rules(context)
    others = hosts_set_up(context.environment)
    lacks_claude = bool(others) and not _has_claude(context.environment)
    programs = (
        one for one in check_machine.check_programs(context.environment) if not lacks_claude or one.check != "claude"
    )
    findings += [*check_machine.check_state(context), *programs]
    findings += _guarded("index", _index(call, others[0] if lacks_claude else CLAUDE, opened))
    findings += _guarded("skills", check_machine.check_skills(context))
    entries = list(_guarded("hosts", check_entries(context, plugin)))
    if not lacks_claude:
        findings += _guarded("plugin", check_plugin(context, plugin, next(iter(opened), None), bool(entries or others)))
    findings += _guarded("listing", check_machine.check_listing(context, plugin))
    return [*findings, *entries, *_guarded("sandbox", check_machine.check_sandbox(context))]


def _doctor(call: Call) -> Result:
    findings = _findings(call)
    width = max(len(finding.check) for finding in findings)
    margin = "\n" + " " * (width + 8)
    lines = []
    for finding in findings:
        parts = [*finding.message.split("\n"), *([f"fix: {finding.fix}"] if finding.fix else [])]
        status = finding.status if finding.status == OK else finding.status.upper()
        lines.append(f"{status:<4}  {finding.check:<{width}}  {margin.join(map(one_line, parts))}")
    failures, warnings = (sum(finding.status == status for finding in findings) for status in (FAIL, WARN))
    lines.append(f"Singular {__version__}: {counted(failures, 'problem')}, {counted(warnings, 'warning')}.")
    data = {"version": __version__, "ok": not failures, "findings": [finding._asdict() for finding in findings]}
    return Result("\n".join(lines), data, int(bool(failures)))


ACTIONS = {"": Action(_doctor, arguments=[CWD], any_config=True)}
