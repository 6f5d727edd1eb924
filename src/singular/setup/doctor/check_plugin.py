"""`doctor`'s checks of the Claude Code plugin."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from singular import __version__
from singular.config.context import Context
from singular.library.library import Library
from singular.setup.doctor import FAIL, OK, WARN, CheckResult
from singular.setup.doctor.trials import slash_fault, try_prompt_hook, try_server
from singular.setup.payload import Payload
from singular.setup.plugin_state import PluginState, Registration
from singular.setup.release import release_from, version_order
from singular.skills.plugin_layout import manifest_of
from singular.system.errors import SingularError, describe_os_error
from singular.system.json_files import read_object

_REINSTALL = "run `singular install --force` from a fresh singular.pyz"
_PROMPT_EVENTS = ("UserPromptSubmit", "UserPromptExpansion")


def check_plugin(
    context: Context, plugin: PluginState, library: Library | None, has_entries: bool
) -> Iterator[CheckResult]:
    here = plugin.to_report
    if not here:
        status = WARN if has_entries else FAIL
        yield CheckResult(
            "plugin", status, f"not installed in {context.environment.claude_dir}", "run `singular install`"
        )
        return
    found = here[0]
    yield from _registration(plugin, found)
    if len(enabled := {each.id for each in here if plugin.is_enabled(each)}) > 1:
        twice = f"enabled twice, as {' and '.join(sorted(enabled))}"
        yield CheckResult("plugin", FAIL, twice, f"run `claude plugin uninstall {max(enabled)}`")
    yield from _switches(plugin, found, library)
    if manifest_of(found.root):
        yield _files(context, found)
        yield from _run_for_real(context, found, library)
    else:
        yield CheckResult("files", FAIL, f"{found.root} is missing or has no manifest", _REINSTALL)


def _registration(plugin: PluginState, found: Registration) -> Iterator[CheckResult]:
    version = str(manifest_of(found.root).get("version", found.version))
    if not found.marketplace:
        yield CheckResult("plugin", FAIL, f"the marketplace of {found.id} is gone", "run `singular install --force`")
    elif plugin.is_enabled(found):
        yield CheckResult("plugin", OK, f"{found.id} {version}, {found.scope} scope, from {found.marketplace.source}")
    else:
        yield _why_disabled(plugin, found)
    if version != found.version:
        stale = f"Claude Code has {found.version} on record, but runs {version}"
        yield CheckResult("version", WARN, stale, "run `singular update`")
    elif version_order(version) < version_order(__version__):
        yield CheckResult(
            "version", WARN, f"the plugin is {version}, this program {__version__}", "run `singular update`"
        )
    elif version != __version__:
        older = f"this program is {__version__}, the plugin {version}"
        yield CheckResult("version", WARN, older, f"use {os.path.join(found.root, 'singular.pyz')} as `singular`")


def _why_disabled(plugin: PluginState, found: Registration) -> CheckResult:
    settings = plugin.settings
    path = settings.plugin_switch(found.id)[1]
    if path in settings.managed_files:
        return CheckResult("plugin", FAIL, f"disabled in {path}", "ask your administrator")
    if not plugin.is_enabled_where_installed(found):
        return CheckResult("plugin", FAIL, f"{found.id} is disabled", f"run `claude plugin enable {found.id}`")
    if path and path != settings.user_file:
        return CheckResult(
            "plugin", FAIL, "disabled in this project", f'remove "{found.id}" from enabledPlugins in {path}'
        )
    only_there = f"enabled only for sessions that start in {found.project}"
    return CheckResult("plugin", FAIL, only_there, "start there, or run `singular install`")


def _switches(plugin: PluginState, found: Registration, library: Library | None) -> Iterator[CheckResult]:
    settings = plugin.settings
    for path in settings.contents:
        try:
            read_object(path)
        except SingularError as error:
            yield CheckResult("settings", FAIL, error.message, "fix the file; its settings do not count as it is")
    key, path = plugin.hooks_switched_off(found)
    if path in settings.managed_files:
        yield CheckResult("hooks", FAIL, f'"{key}" is set in {path}', "ask your administrator")
    elif key:
        yield CheckResult("hooks", FAIL, "all hooks are disabled", f'remove "{key}" from {path}')
    mode, path = settings.setting("env", "SINGULAR_MODE")
    if str(mode).strip().lower() == "off":
        yield CheckResult(
            "hooks", WARN, "the mode is off in Claude Code", f'remove "SINGULAR_MODE" from "env" in {path}'
        )
    for skill in library.named("singular") if library else ():
        if skill.root.origin in ("managed", "project", "user"):
            taken = f"the {skill.root.origin} skill {skill.path} takes over /singular"
            yield CheckResult("command", WARN, taken, "rename that skill, or type /singular:singular")


def _files(context: Context, found: Registration) -> CheckResult:
    payload = Payload(context)
    try:
        release = release_from(context, found.root)
    except SingularError as error:
        return CheckResult("files", FAIL, error.message, _REINSTALL)
    except OSError as error:
        return CheckResult("files", FAIL, describe_os_error(error), _REINSTALL)
    if found.runs_from(payload.folder) and not payload.holds(release):
        return CheckResult("files", FAIL, f"files in {found.root} were changed or removed", "run `singular install`")
    return CheckResult("files", OK, f"{found.root} is intact")


def _run_for_real(context: Context, found: Registration, library: Library | None) -> Iterator[CheckResult]:
    environment = context.environment
    data = os.path.join(environment.plugins_dir, "data", re.sub(r"[^\w-]", "-", found.id))
    variables = {"CLAUDE_PLUGIN_ROOT": found.root, "CLAUDE_PLUGIN_DATA": data, "CLAUDE_PROJECT_DIR": environment.cwd}
    try:
        hooks = read_object(os.path.join(found.root, "hooks", "hooks.json"))["hooks"]
        prompt, slash = (str(hooks[event][0]["hooks"][0]["command"]) for event in _PROMPT_EVENTS)
        (server,) = read_object(os.path.join(found.root, ".mcp.json"))["mcpServers"].values()
        serve = [word.replace("${CLAUDE_PLUGIN_ROOT}", found.root) for word in (server["command"], *server["args"])]
    except (SingularError, LookupError, TypeError, ValueError, AttributeError):
        yield CheckResult("hook", FAIL, f"hooks.json or .mcp.json in {found.root} is missing or damaged", _REINSTALL)
        return
    fix = f"see that `python3 --version` says 3.9 or newer; if it does, {_REINSTALL}"
    # A prompt hook that cannot start is silent by design, but /singular always answers.
    if fault := slash_fault(context, slash, variables):
        yield CheckResult("hook", FAIL, f"the hooks do not run: {fault}", fix)
    else:
        yield try_prompt_hook(context, "hook", prompt, variables, library, fix)
    yield try_server(context, "server", serve, variables, fix)
