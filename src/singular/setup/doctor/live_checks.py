"""Running the installed hooks and server for real, with the same commands that a host would run."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from singular.config.context import Context
from singular.config.host_table import HOST_VARIABLES
from singular.config.processes import locate_program
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.routing.decision import Request
from singular.routing.route import route
from singular.setup.doctor.findings import FAIL, OK, Finding
from singular.setup.programs import ProgramError, output_of, passed_on
from singular.state.history import History
from singular.system.text import one_line

# How many skills are tried in the search for a prompt that gets a hint.
_SKILLS_TRIED = 25
_PASSED_ON = ("SINGULAR_", "CLAUDE_CODE_PLUGIN_", "CLAUDE_CODE_DISABLE_POLICY_SKILLS", *HOST_VARIABLES)
_HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}


class Sample(NamedTuple):
    """A prompt, and the skill that its hint should name, if any."""

    prompt: str = "a test prompt"
    skill: str = ""


def sample_for(context: Context, library: Library) -> Sample:
    for skill in [skill for skill in library.listing() if not skill.excluded][:_SKILLS_TRIED]:
        prompt = one_line(f"use {skill.name}: {skill.description}", 300)
        request = Request(
            prompt, context, library.host or CLAUDE, library, History(context.environment), installed_only=True
        )
        if shown := route(request).shown:
            return Sample(prompt, shown[0])
    return Sample()


def hook_reply(context: Context, command: str, variables: Mapping[str, str], **event: str) -> dict[str, Any]:
    environment = context.environment
    shell = locate_program(environment, "sh") or "/bin/sh"
    # A check must send nothing to the registry.
    mode = {} if context.settings["mode"] == "off" else {"SINGULAR_MODE": "local"}
    printed = output_of(
        environment,
        [shell, "-c", command],
        variables={**passed_on(environment, *_PASSED_ON), **mode, **variables},
        cwd=environment.cwd,
        stdin=json.dumps({**event, "cwd": environment.cwd, "singular_trial": True}).encode(),
    )
    try:
        reply = json.loads(printed or "{}")
    except ValueError:
        reply = None
    if not isinstance(reply, dict):
        raise ProgramError(f"it printed no JSON object: {printed[:100]!r}")
    return reply


def try_prompt_hook(
    context: Context, check: str, command: str, variables: Mapping[str, str], sample: Sample, fix: str
) -> Finding:
    started = time.monotonic()
    try:
        reply = hook_reply(context, command, variables, hook_event_name="UserPromptSubmit", prompt=sample.prompt)
    except ProgramError as error:
        return Finding(check, FAIL, f"the prompt hook failed: {error}", fix)
    took = f"in {1000 * (time.monotonic() - started):.0f} ms"
    said = str(reply.get("systemMessage", ""))
    if said and not context.settings.problems:
        return Finding(check, FAIL, f"the prompt hook said: {said}", fix)
    if not sample.skill:
        return Finding(check, OK, f"the prompt hook ran {took}, with no skill to name")
    if json.dumps(sample.skill)[1:-1] not in json.dumps(reply.get("hookSpecificOutput")):
        return Finding(check, FAIL, f"the prompt hook did not name {sample.skill} for its own description", fix)
    return Finding(check, OK, f"the prompt hook named {sample.skill} {took}")


def try_server(context: Context, check: str, command: Sequence[str], variables: Mapping[str, str], fix: str) -> Finding:
    environment = context.environment
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HANDSHAKE}).encode() + b"\n"
    try:
        variables = {**passed_on(environment, *_PASSED_ON), **variables}
        printed = output_of(environment, command, variables=variables, cwd=environment.cwd, stdin=request)
        version = json.loads(printed.splitlines()[0])["result"]["serverInfo"]["version"]
    except ProgramError as error:
        return Finding(check, FAIL, f"the MCP server failed: {error}", fix)
    except (ValueError, LookupError, TypeError):
        return Finding(check, FAIL, "the MCP server did not answer the handshake", fix)
    return Finding(check, OK, f"the MCP server answered, as version {version}")
