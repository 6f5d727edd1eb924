"""`doctor`'s checks of how Singular is installed: as the Claude Code plugin, and as entries in hosts' files.

The hooks and the server are run for real, with the commands that a host would run.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from typing import Any

from singular import __version__
from singular.config.context import Context
from singular.config.host_table import HOST_VARIABLES
from singular.config.processes import locate_program
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.routing.decision import Request
from singular.routing.route import route
from singular.setup.doctor import FAIL, OK, WARN, CheckResult
from singular.setup.entries import SYNTAXES, Target, is_our_server, usual_targets
from singular.setup.payload import Payload
from singular.setup.plugin_state import PluginState, Registration
from singular.setup.programs import ProgramError, output_of
from singular.setup.release import release_from, version_order
from singular.setup.splice import SpliceError, value_at
from singular.setup.wiring import Ledger, read_entries, read_text
from singular.skills.plugin_layout import manifest_of
from singular.state.history import History
from singular.system.errors import SingularError, describe_os_error
from singular.system.json_files import read_object
from singular.system.text import one_line

_REINSTALL = "run `singular install --force` from a fresh singular.pyz"
_PROMPT_EVENTS = ("UserPromptSubmit", "UserPromptExpansion")
# How many skills are tried in the search for a prompt that gets a hint.
_SKILLS_TRIED = 25
_INHERITED = ("SINGULAR_", "CLAUDE_CODE_PLUGIN_", "CLAUDE_CODE_DISABLE_POLICY_SKILLS", *HOST_VARIABLES)
_HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}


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
    if fault := _slash_fault(context, slash, variables):
        yield CheckResult("hook", FAIL, f"the hooks do not run: {fault}", fix)
    else:
        yield _try_prompt_hook(context, "hook", prompt, variables, library, fix)
    yield _try_server(context, "server", serve, variables, fix)


def check_entries(context: Context, plugin: PluginState) -> Iterator[CheckResult]:
    """Check the entries in hosts' files. A command in a project's file is looked at, never run."""
    noted = Ledger(context.environment).targets()
    for target, scope in usual_targets(context.environment).items():
        name = target.host.name
        flags = f"--{name}" + " --scope project" * (scope == "project")
        fix = f"run `singular install {flags} --force`"
        try:
            entries = read_entries(target)
        except SpliceError as error:
            if target in noted:
                yield CheckResult(name, FAIL, f"{target.path} is broken: {error}", "fix the file")
            continue
        if target.holds_hooks and any(entries):
            yield from _hooks(context, target, entries, scope, fix)
        elif is_our_server(entries[0]) and target.host is CLAUDE and any(map(plugin.is_enabled, plugin.here)):
            twice = f"the server runs twice: from the plugin, and from {target.path}"
            yield CheckResult(name, WARN, twice, f"run `singular uninstall {flags}`")
        elif is_our_server(entries[0]):
            yield _server(context, target, entries[0], scope, fix)


def _server(context: Context, target: Target, entry: dict[str, Any], scope: str, fix: str) -> CheckResult:
    name = target.host.name
    command = [str(word) for word in (entry.get("command"), *entry["args"])]
    if not os.path.isabs(command[0]) and not locate_program(context.environment, command[0]):
        return CheckResult(name, FAIL, f"{target.path} starts `{command[0]}`, which is not on PATH", fix)
    if missing := [word for word in command if os.path.isabs(word) and not os.path.exists(word)]:
        return CheckResult(name, FAIL, f"{target.path} starts {missing[0]}, which does not exist", fix)
    if scope == "project":
        return CheckResult(name, OK, f"{target.path} has the server")
    finding = _try_server(context, name, command, {}, fix)
    return finding._replace(message=f"{target.path}: {finding.message}")


def _hooks(context: Context, target: Target, entries: list[Any], scope: str, fix: str) -> Iterator[CheckResult]:
    name = target.host.name
    if not all(entries):
        yield CheckResult(name, FAIL, f"{target.path} has only one of Singular's hooks", fix)
        return
    if scope == "user":
        library = Library(context, target.host)
        library.refresh()
        yield _try_prompt_hook(context, name, entries[-1]["hooks"][0]["command"], {}, library, fix)
    if not _is_approved(context, target):
        yield CheckResult(name, WARN, f"the hooks in {target.path} are not approved", target.host.advice)


def _is_approved(context: Context, target: Target) -> bool:
    """Whether an approval is on record. Only the host can tell if it still matches the hook."""
    host = target.host
    try:
        config = read_text(host.config_path(context.environment, "user")) or ""
        position = int(target.place(read_text(target.path) or "", target.slots[-1])[-1])
        keys = [host.approval_key(path, position) for path in (target.path, os.path.realpath(target.path))]
        return any(not key or value_at(SYNTAXES[host.syntax], config, key) is not None for key in keys)
    except SpliceError:
        return False


def _sample(context: Context, library: Library | None) -> tuple[str, str]:
    """A prompt, and the skill that its hint should name, if any."""
    if library:
        host, history = library.host or CLAUDE, History(context.environment)
        for skill in [skill for skill in library.listing() if not skill.excluded][:_SKILLS_TRIED]:
            prompt = one_line(f"use {skill.name}: {skill.description}", 300)
            if shown := route(Request(prompt, context, host, library, history, installed_only=True)).shown:
                return prompt, shown[0]
    return "a test prompt", ""


def _send(context: Context, command: list[str], variables: dict[str, str], message: object) -> bytes:
    environment, stdin = context.environment, json.dumps(message).encode() + b"\n"
    return output_of(environment, command, inherit=_INHERITED, variables=variables, cwd=environment.cwd, stdin=stdin)


def _hook_reply(context: Context, command: str, variables: dict[str, str], **event: str) -> dict[str, Any]:
    shell = locate_program(context.environment, "sh") or "/bin/sh"
    # A check must send nothing to the registry.
    mode = {} if context.settings["mode"] == "off" else {"SINGULAR_MODE": "local"}
    message = {**event, "cwd": context.environment.cwd, "singular_trial": True}
    printed = _send(context, [shell, "-c", command], {**mode, **variables}, message)
    try:
        reply = json.loads(printed or "{}")
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        raise ProgramError(f"it printed no JSON object: {printed[:100]!r}")
    return reply


def _slash_fault(context: Context, command: str, variables: dict[str, str]) -> str:
    """Why /singular gets no answer, or ""."""
    event = {"command_name": "singular:singular", "command_args": "help", "prompt": "/singular help"}
    try:
        reply = _hook_reply(context, command, variables, hook_event_name="UserPromptExpansion", **event)
    except ProgramError as error:
        return error.message
    return "" if reply.get("continue") is False else str(reply.get("systemMessage") or "/singular got no answer")


def _try_prompt_hook(
    context: Context, check: str, command: str, variables: dict[str, str], library: Library | None, fix: str
) -> CheckResult:
    prompt, skill = _sample(context, library)
    started = time.monotonic()
    try:
        reply = _hook_reply(context, command, variables, prompt=prompt)
    except ProgramError as error:
        return CheckResult(check, FAIL, f"the prompt hook failed: {error}", fix)
    took = f"in {1000 * (time.monotonic() - started):.0f} ms"
    said = str(reply.get("systemMessage", ""))
    if said and not context.settings.problems:
        return CheckResult(check, FAIL, f"the prompt hook said: {said}", fix)
    if not skill:
        return CheckResult(check, OK, f"the prompt hook ran {took}, but there is no skill to test it with")
    if json.dumps(skill)[1:-1] not in json.dumps(reply.get("hookSpecificOutput")):
        return CheckResult(check, FAIL, f"the prompt hook did not name {skill} for its own description", fix)
    return CheckResult(check, OK, f"the prompt hook named {skill} {took}")


def _try_server(context: Context, check: str, command: list[str], variables: dict[str, str], fix: str) -> CheckResult:
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HANDSHAKE}
    try:
        printed = _send(context, command, variables, request)
        version = json.loads(printed.splitlines()[0])["result"]["serverInfo"]["version"]
    except ProgramError as error:
        return CheckResult(check, FAIL, f"the MCP server failed: {error}", fix)
    except (ValueError, LookupError, TypeError):
        return CheckResult(check, FAIL, "the MCP server did not answer the handshake", fix)
    return CheckResult(check, OK, f"the MCP server answered, as version {version}")
