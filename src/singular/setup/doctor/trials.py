"""Running the hooks and the server for real, with the commands that a host would run."""

from __future__ import annotations

import json
import time
from typing import Any

from singular import __version__
from singular.config.context import Context
from singular.config.host_table import HOST_VARIABLES
from singular.config.processes import locate_program
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.routing.decision import Request
from singular.routing.route import route
from singular.setup.doctor import FAIL, OK, CheckResult
from singular.setup.payload import Payload
from singular.setup.programs import ProgramError, output_of
from singular.setup.shell_lines import SH
from singular.state.history import History
from singular.system.text import one_line

# How many skills are tried in the search for a prompt that gets a hint.
_SKILLS_TRIED = 25
INHERITED = ("SINGULAR_", "CLAUDE_CODE_PLUGIN_", "CLAUDE_CODE_DISABLE_POLICY_SKILLS", *HOST_VARIABLES)
_SHELLS = (("sh", "-c"), ("pwsh", "-NoProfile", "-Command"), ("powershell", "-NoProfile", "-Command"))
_HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}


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
    return output_of(environment, command, inherit=INHERITED, variables=variables, cwd=environment.cwd, stdin=stdin)


def _in_a_shell(context: Context, line: str) -> list[str]:
    for name, *flags in _SHELLS:
        if shell := locate_program(context.environment, name):
            return [shell, *flags, line]
    return [SH, "-c", line]


def _hook_reply(context: Context, command: str | list[str], variables: dict[str, str], **event: Any) -> dict[str, Any]:
    # A check must send nothing to the registry.
    mode = {} if context.settings["mode"] == "off" else {"SINGULAR_MODE": "local"}
    message = {**event, "cwd": context.environment.cwd, "singular_trial": True}
    printed = _send(
        context, _in_a_shell(context, command) if isinstance(command, str) else command, {**mode, **variables}, message
    )
    try:
        reply = json.loads(printed or "{}")
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        raise ProgramError(f"it printed no JSON object: {printed[:100]!r}")
    return reply


def slash_fault(context: Context, command: str, variables: dict[str, str]) -> str:
    """Why /singular gets no answer, or ""."""
    event = {"command_name": "singular:singular", "command_args": "help", "prompt": "/singular help"}
    try:
        reply = _hook_reply(context, command, variables, hook_event_name="UserPromptExpansion", **event)
    except ProgramError as error:
        return error.message
    return "" if reply.get("continue") is False else str(reply.get("systemMessage") or "/singular got no answer")


def try_prompt_hook(
    context: Context, check: str, command: str | list[str], variables: dict[str, str], library: Library | None, fix: str
) -> CheckResult:
    host = (library and library.host) or CLAUDE
    prompt, skill = _sample(context, library)
    started = time.monotonic()
    try:
        reply = _hook_reply(context, command, variables, **host.prompt_event(prompt))
    except ProgramError as error:
        return CheckResult(check, FAIL, f"the prompt hook failed: {error}", fix)
    took = f"in {1000 * (time.monotonic() - started):.0f} ms"
    said = str(reply.get("systemMessage", ""))
    if said and not context.settings.problems:
        return CheckResult(check, FAIL, f"the prompt hook said: {said}", fix)
    # An earlier release does not say that it ran.
    if not reply and Payload(context).version == __version__ and host is not CLAUDE:
        return CheckResult(check, FAIL, "the prompt hook did not start: no Python 3.9 or newer was found", fix)
    if not skill:
        return CheckResult(check, OK, f"the prompt hook ran {took}, but there is no skill to test it with")
    if not any(json.dumps(name)[1:-1] in json.dumps(reply) for name in (skill, host.called_name(skill))):
        return CheckResult(check, FAIL, f"the prompt hook did not name {skill} for its own description", fix)
    return CheckResult(check, OK, f"the prompt hook named {skill} {took}")


def try_server(context: Context, check: str, command: list[str], variables: dict[str, str], fix: str) -> CheckResult:
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HANDSHAKE}
    try:
        printed = _send(context, command, variables, request)
        version = json.loads(printed.splitlines()[0])["result"]["serverInfo"]["version"]
    except ProgramError as error:
        return CheckResult(check, FAIL, f"the MCP server failed: {error}", fix)
    except (ValueError, LookupError, TypeError):
        return CheckResult(check, FAIL, "the MCP server did not answer the handshake", fix)
    return CheckResult(check, OK, f"the MCP server answered, as version {version}")
