"""`doctor`'s checks of what Singular depends on: its config and state, other programs, the skills, the sandbox."""

from __future__ import annotations

import difflib
import os
import platform
import sys
from collections.abc import Iterator

from singular.config.context import Context
from singular.config.environment import Environment
from singular.config.processes import locate_program
from singular.config.settings_table import SETTINGS
from singular.library.library import Library
from singular.remote.actions.admission import objections, refusal
from singular.remote.installed.installs import read_installs
from singular.remote.installed.lock_file import project_lock
from singular.remote.transport.git_process import OLDEST_GIT, PARTIAL_FETCH_GIT, is_older, or_newer
from singular.serving.invoke.sandbox import describe_enforcement
from singular.setup import slim
from singular.setup.doctor import FAIL, OK, WARN, CheckResult
from singular.setup.plugin_state import PluginState
from singular.setup.programs import ProgramError, reported_version
from singular.system.errors import SingularError, describe_os_error
from singular.system.files import remove_file, write_atomically
from singular.system.log import LOG_NAME, last_entries
from singular.system.text import counted

_LOG_ENTRIES_READ = 200
_PROGRAMS = {
    "git": "install git; only third-party skills and updates from a git URL need it",
    "claude": "install Claude Code or add it to PATH; installing and removing the plugin need it",
}


def check_settings_file(context: Context, problems: list[str]) -> Iterator[CheckResult]:
    settings, environment = context.settings, context.environment
    for problem in problems:
        yield CheckResult("config", FAIL, problem, "correct it there, or with `singular config set KEY VALUE`")
    for key in settings.unknown_keys:
        close = difflib.get_close_matches(key, SETTINGS, 1)
        fix = f'did you mean "{close[0]}"?' if close else "remove it; `singular config` lists the keys"
        yield CheckResult("config", WARN, f'{settings.path}: "{key}" is not a setting, and does nothing', fix)
    if settings["mode"] == "off":
        fix = "unset SINGULAR_MODE" if settings.source("mode") == "env" else "run `singular mode local`, or `suggest`"
        yield CheckResult("mode", WARN, "the mode is off, so no skill is named", fix)
    elif not problems:
        where = settings.path if os.path.exists(settings.path) else "the defaults"
        yield CheckResult("config", OK, f"mode {settings['mode']}, from {where}")
    for warning in context.warnings:
        yield CheckResult("environment", WARN, warning, "unset or correct the variable")
    in_hooks = Environment(environment.variables, environment.cwd, under_host=True).from_project
    if in_hooks.ignored:
        fix = "take them out of the project's settings, and fix any file that cannot be parsed"
        yield CheckResult("environment", WARN, f"In this project's hooks: {in_hooks.notice}", fix)
    if names := " ".join(environment.test_overrides):
        yield CheckResult("seams", WARN, f"test overrides are active: {names}", f"outside tests, run `unset {names}`")


def check_rules(context: Context) -> Iterator[CheckResult]:
    for problem in context.rules.problems:
        yield CheckResult("rules", FAIL, problem, "correct it there; until then, nothing in that file counts")


def check_listing(context: Context, plugin: PluginState) -> Iterator[CheckResult]:
    if any(map(plugin.is_enabled, plugin.here)):
        if advice := slim.advice(context):
            yield CheckResult("listing", OK, advice)
    elif plugin.settings.user_file in slim.Slimmed(context).files:
        message = "Claude Code lists your skills by name alone, and gets no hints here"
        yield CheckResult("listing", WARN, message, "run `singular slim --undo`")


def check_state(context: Context) -> Iterator[CheckResult]:
    state = context.environment.state_dir
    probe = context.environment.cache_path("doctor")
    try:
        write_atomically(probe, b"probe", durable=False)
        remove_file(probe)
        yield CheckResult("state", OK, f"{state} is writable")
    except OSError as error:
        fix = "free some space or correct the permissions, or set SINGULAR_HOME to a writable folder"
        yield CheckResult("state", FAIL, f"{state} cannot be written: {describe_os_error(error)}", fix)
    crashes = [entry for entry in last_entries(state, _LOG_ENTRIES_READ) if '"at"' in entry and "crash" in entry]
    if crashes:
        fix = f"please report it with that line; removing {os.path.join(state, LOG_NAME)} clears this"
        yield CheckResult("log", WARN, f"{counted(len(crashes), 'recent crash', 'recent crashes')}: {crashes[-1]}", fix)


def check_programs(environment: Environment) -> Iterator[CheckResult]:
    yield CheckResult("python", OK, f"{platform.python_version()}, at {sys.executable}")
    for name, fix in _PROGRAMS.items():
        path = locate_program(environment, name)
        try:
            if not path:
                raise ProgramError("it is not on PATH outside this project")
            found = f"{reported_version(environment, [path], 'CLAUDE_CONFIG_DIR')}, at {path}"
            yield _git_finding(found) if name == "git" else CheckResult(name, OK, found)
        except ProgramError as error:
            yield CheckResult(name, WARN, f"`{name}` does not run: {error}", fix)


def _git_finding(found: str) -> CheckResult:
    if is_older(found, OLDEST_GIT):
        return CheckResult(
            "git", WARN, f"{found}, is too old for third-party skills", f"install {or_newer(OLDEST_GIT)}"
        )
    if is_older(found, PARTIAL_FETCH_GIT):
        found += f"; it fetches whole commits, and {or_newer(PARTIAL_FETCH_GIT)} only the skill"
    return CheckResult("git", OK, found)


def check_index(context: Context, library: Library) -> Iterator[CheckResult]:
    skills = [skill for skill in library.listing() if skill.name != "singular:singular"]
    usable = sum(not skill.excluded for skill in skills)
    if usable:
        yield CheckResult("index", OK, f"{counted(usable, 'skill')}, up to date")
    else:
        folder = library.host.skills_folder(context.environment) if library.host else context.environment.skills_dir
        fix = f"put some in {folder}, or run `singular folders add DIR`"
        yield CheckResult("index", WARN, "no usable skill was found", fix)
    if broken := [skill for skill in skills if skill.skipped]:
        message = f"{counted(len(broken), 'skill file')} cannot be used, such as {broken[0].path}: {broken[0].skipped}"
        yield CheckResult("index", WARN, message, "`singular skills list --skipped` gives each cause")
    for path, problem in library.problems():
        yield CheckResult("index", WARN, f"{path}: {problem}", "restore it, or drop it with `singular folders remove`")


def check_skills(context: Context) -> Iterator[CheckResult]:
    """Inspect the third-party skills that are installed, in any project, or locked in this one."""
    installs = {install.folder: install for install in read_installs(context)}
    try:
        installs.update({install.folder: install for install in project_lock(context.environment).read()})
    except SingularError as error:
        yield CheckResult("skills", WARN, error.message, error.next_step)
    present = [install for install in installs.values() if os.path.isdir(install.folder)]
    refusals = [refusal(context.environment, install, found) for install in present if (found := objections(install))]
    yield from (CheckResult("skills", FAIL, each.message, each.next_step) for each in refusals)
    if present and not refusals:
        yield CheckResult("skills", OK, f"{counted(len(present), 'installed skill')} passed inspection")


def check_sandbox(context: Context) -> Iterator[CheckResult]:
    description = "\n".join(describe_enforcement(context))
    if context.settings["security.allowScripts"] and "\nNo sandbox" in description:
        fix = "on Linux, install bubblewrap and keep security.sandboxScripts on; or turn security.allowScripts off"
        yield CheckResult("sandbox", WARN, description, fix)
    else:
        yield CheckResult("sandbox", OK, description)
