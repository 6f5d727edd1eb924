"""`doctor`'s checks of the Claude Code plugin: its registration, its files, and whether its hooks can and do run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from singular import __version__
from singular.config.context import Context
from singular.library.library import Library
from singular.setup.doctor.findings import FAIL, OK, WARN, Finding
from singular.setup.doctor.live_checks import Sample, hook_reply, sample_for, try_prompt_hook, try_server
from singular.setup.payload import Payload
from singular.setup.plugin_state import PluginState, Registration, manifest_of
from singular.setup.programs import ProgramError
from singular.setup.release import release_from, version_order
from singular.system.errors import SingularError, describe_os_error
from singular.system.json_files import read_object

_REINSTALL = "run `singular install --force` from a fresh singular.pyz"


def check_plugin(
    context: Context, plugin: PluginState, library: Library | None, has_entries: bool
) -> Iterator[Finding]:
    here = plugin.to_report
    if not here:
        status = WARN if has_entries else FAIL
        yield Finding("plugin", status, f"not installed in {context.environment.claude_dir}", "run `singular install`")
        return
    found = here[0]
    yield from _registration(plugin, found)
    if len(enabled := {each.id for each in here if plugin.is_enabled(each)}) > 1:
        twice = f"enabled twice, as {' and '.join(sorted(enabled))}"
        yield Finding("plugin", FAIL, twice, f"run `claude plugin uninstall {max(enabled)}`")
    yield from _switches(plugin, found, library)
    if not manifest_of(found.root):
        yield Finding("files", FAIL, f"{found.root} is missing or has no manifest", _REINSTALL)
        return
    yield _files(context, found)
    yield from _run_for_real(context, found, sample_for(context, library) if library else Sample())


def _registration(plugin: PluginState, found: Registration) -> Iterator[Finding]:
    version = str(manifest_of(found.root).get("version", found.version))
    if not found.marketplace:
        yield Finding("plugin", FAIL, f"the marketplace of {found.id} is gone", "run `singular install --force`")
    elif plugin.is_enabled(found):
        yield Finding("plugin", OK, f"{found.id} {version}, {found.scope} scope, from {found.marketplace.source}")
    else:
        yield _why_disabled(plugin, found)
    if version != found.version:
        stale = f"Claude Code has {found.version} on record, but runs {version}"
        yield Finding("version", WARN, stale, "run `singular update`")
    elif version_order(version) < version_order(__version__):
        yield Finding("version", WARN, f"the plugin is {version}, this program {__version__}", "run `singular update`")
    elif version != __version__:
        older = f"this program is {__version__}, the plugin {version}"
        yield Finding("version", WARN, older, f"use {os.path.join(found.root, 'singular.pyz')} as `singular`")


def _why_disabled(plugin: PluginState, found: Registration) -> Finding:
    settings = plugin.settings()
    path = settings.plugin_switch(found.id)[1]
    if path in settings.managed_files:
        return Finding("plugin", FAIL, f"disabled in {path}", "ask your administrator")
    if not plugin.is_enabled_where_installed(found):
        return Finding("plugin", FAIL, f"{found.id} is disabled", f"run `claude plugin enable {found.id}`")
    if path and path != settings.user_file:
        return Finding("plugin", FAIL, "disabled in this project", f'remove "{found.id}" from enabledPlugins in {path}')
    only_there = f"enabled only for sessions that start in {found.project}"
    return Finding("plugin", FAIL, only_there, "start there, or run `singular install`")


def _switches(plugin: PluginState, found: Registration, library: Library | None) -> Iterator[Finding]:
    settings = plugin.settings()
    for path in settings.contents:
        try:
            read_object(path)
        except SingularError as error:
            yield Finding("settings", FAIL, error.message, "fix the file; its settings do not count as it is")
    key, path = plugin.hooks_switched_off(found)
    if path in settings.managed_files:
        yield Finding("hooks", FAIL, f'"{key}" is set in {path}', "ask your administrator")
    elif key:
        yield Finding("hooks", FAIL, "all hooks are disabled", f'remove "{key}" from {path}')
    mode, path = settings.setting("env", "SINGULAR_MODE")
    if str(mode).strip().lower() == "off":
        yield Finding("hooks", WARN, "the mode is off in Claude Code", f'remove "SINGULAR_MODE" from "env" in {path}')
    for skill in library.named("singular") if library else ():
        if skill.root.origin in ("managed", "project", "user"):
            taken = f"the {skill.root.origin} skill {skill.path} takes over /singular"
            yield Finding("command", WARN, taken, "rename that skill, or type /singular:singular")


def _files(context: Context, found: Registration) -> Finding:
    payload = Payload(context)
    try:
        release = release_from(context, found.root)
    except SingularError as error:
        return Finding("files", FAIL, error.message, _REINSTALL)
    except OSError as error:
        return Finding("files", FAIL, describe_os_error(error), _REINSTALL)
    if found.runs_from(payload.folder) and not payload.holds(release):
        return Finding("files", FAIL, f"files in {found.root} were changed or removed", "run `singular install`")
    return Finding("files", OK, f"{found.root} is intact")


def _run_for_real(context: Context, found: Registration, sample: Sample) -> Iterator[Finding]:
    environment = context.environment
    data = os.path.join(environment.plugins_dir, "data", re.sub(r"[^\w-]", "-", found.id))
    variables = {"CLAUDE_PLUGIN_ROOT": found.root, "CLAUDE_PLUGIN_DATA": data, "CLAUDE_PROJECT_DIR": environment.cwd}
    try:
        hooks = read_object(os.path.join(found.root, "hooks", "hooks.json"))["hooks"]
        prompt, slash = (
            hooks[event][0]["hooks"][0]["command"] for event in ("UserPromptSubmit", "UserPromptExpansion")
        )
        (server,) = read_object(os.path.join(found.root, ".mcp.json"))["mcpServers"].values()
        serve = [word.replace("${CLAUDE_PLUGIN_ROOT}", found.root) for word in (server["command"], *server["args"])]
    except (SingularError, LookupError, TypeError, ValueError, AttributeError):
        yield Finding("hook", FAIL, f"hooks.json or .mcp.json in {found.root} is missing or damaged", _REINSTALL)
        return
    fix = f"see that `python3 --version` says 3.9 or newer; if it does, {_REINSTALL}"
    # A prompt hook that cannot start is silent by design, but /singular always answers.
    if fault := _slash_fault(context, str(slash), variables):
        yield Finding("hook", FAIL, f"the hooks do not run: {fault}", fix)
    else:
        yield try_prompt_hook(context, "hook", str(prompt), variables, sample, fix)
    yield try_server(context, "server", serve, variables, fix)


def _slash_fault(context: Context, command: str, variables: dict[str, str]) -> str:
    event = {"command_name": "singular:singular", "command_args": "help", "prompt": "/singular help"}
    try:
        reply = hook_reply(context, command, variables, hook_event_name="UserPromptExpansion", **event)
    except ProgramError as error:
        return error.message
    return "" if reply.get("continue") is False else str(reply.get("systemMessage") or "/singular got no answer")
