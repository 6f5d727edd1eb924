"""`singular hook NAME`: read the event, run it as a `Turn`, which catches errors, print the reply and exit with 0."""

from __future__ import annotations

import os
import sys

from singular.config.context import Context
from singular.config.environment import Environment
from singular.hooks.turn import HOOKS, Turn
from singular.hosts import host_of_event, routing_host
from singular.hosts.host import HookEvent, Host, Reply
from singular.system import quick_json
from singular.system.errors import SingularError
from singular.system.files import remove_file, write_atomically
from singular.system.text import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


MAX_EVENT_BYTES = 32 * 1024 * 1024


def main(words: list[str]) -> int:
    if not words or words[0] not in HOOKS or {"--dry-run", "--help", "-h"} & set(words):
        from singular.hooks.dry_run import dry_run

        return dry_run(words)
    # launch.sh takes a reply as proof that a working Python ran.
    output = "{}" if "--always-reply" in words else ""
    try:
        reply = _answer(words)
        output = quick_json.dumps(reply) if reply else output
    finally:
        _finish(output)


def _finish(output: str) -> NoReturn:
    """Print and exit with 0, whatever happened. The interpreter's own clean-up would add a tenth to the time."""
    try:
        sys.stdout.buffer.write(output.encode())
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def _answer(words: list[str]) -> dict[str, Any]:
    hook, host, refusal = words[0], None, ""
    try:
        host = _host_flag(words)
    except SingularError as error:
        refusal = f"no skills are being routed: {error}"
        print(f"singular: {refusal}", file=sys.stderr, flush=True)
    payload = quick_json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
    if not isinstance(payload, dict):
        return {}
    host = host or host_of_event(payload, os.environ)
    event = host.read_event(hook, payload)
    # For a subagent, this process's own folder may not be the project.
    if not event or (hook == "subagent" and not event.cwd):
        return {}
    try:
        context = _context(hook, event)
    except SingularError as error:
        # With no state folder to record that this was reported, every prompt would repeat it. So prompts leave it out.
        reply = Reply()
        reply.for_user = [f"{TAG} {error}"] if hook in ("session", "expand") else []
        reply.stops_prompt = hook == "expand"
        return host.write_reply(hook, event, reply)
    from_doctor = payload.get("singular_trial") is True
    turn = Turn(context, host, hook, event, dry_run=from_doctor, from_doctor=from_doctor)
    if "--remember-python" in words:
        _remember_python(context.environment)
    if refusal:
        turn.tell_once(refusal)
    else:
        turn.run()
    written = host.write_reply(hook, event, turn.reply)
    # Silence would not tell `doctor` that Python ran.
    return {**written, "singular_trial": True} if from_doctor else written


def _host_flag(words: list[str]) -> Host | None:
    """The host given as `--host NAME` or `--host=NAME`. Importing argparse would double the hook's time."""
    for word, following in zip(words, [*words[1:], ""]):
        flag, equals, value = word.partition("=")
        if flag == "--host":
            return routing_host(value if equals else following)
    return None


def _context(hook: str, event: HookEvent) -> Context:
    context = Context(event.cwd or None, in_host=True)
    if hook == "session" or context.environment.from_project.ignored:
        from singular.state import variable_records

        if event.is_startup and variable_records.forget_ignored(context.environment):
            context = Context(event.cwd or None, in_host=True)
        variable_records.note_ignored(context.environment, os.environ)
        variable_records.note_state_dir(context.environment)
    return context


def _remember_python(environment: Environment) -> None:
    """Note the real Python for launch.sh, since a pyenv shim costs eight times the interpreter's own start.

    Never one that a project controls or chose: it would then run in every other project.
    """
    folder = environment.variables.get("CLAUDE_PLUGIN_DATA") or os.path.join(environment.home, ".claude", "singular")
    if not os.path.isabs(folder) or environment.in_project(folder):
        return
    remove_file(os.path.join(folder, "could-not-start"))
    python = os.path.realpath(sys.executable)
    if environment.in_project(python) or environment.in_project(os.path.dirname(sys.executable)) or "\n" in python:
        return
    if environment.from_project.may_set("PATH"):
        return
    try:
        write_atomically(os.path.join(folder, "python"), os.fsencode(python) + b"\n", durable=False)
    except OSError:
        pass
