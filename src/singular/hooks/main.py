"""`singular hook NAME`: read the event, run its handler, print the reply; and the hooks' one error boundary."""

from __future__ import annotations

import os
import sys

from singular.config.context import Context
from singular.hooks.turn import Turn
from singular.system import quick_json
from singular.system.errors import SingularError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# name: (the host's event, the handler's module, the handler)
HOOKS = {
    "session": ("SessionStart", "session_start", "on_session_start"),
    "prompt": ("UserPromptSubmit", "prompt", "on_prompt"),
    "expand": ("UserPromptExpansion", "slash", "on_slash_command"),
    "subagent": ("SubagentStart", "subagents", "on_subagent_start"),
    "agent": ("PreToolUse", "subagents", "on_agent_call"),
    "read": ("PreToolUse", "tool_use", "on_read"),
    "skill": ("PostToolUse", "tool_use", "on_skill_used"),
}
MAX_EVENT_BYTES = 32 * 1024 * 1024


def main(words: list[str]) -> int:
    if not words or words[0] not in HOOKS or {"--dry-run", "--help", "-h"} & set(words):
        from singular.hooks.dry_run import dry_run

        return dry_run(words)
    # launch.sh tells by a reply that a real Python ran.
    output = "{}" if "--always-reply" in words else ""
    try:
        event = quick_json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
        if isinstance(event, dict) and event.get("hook_event_name", HOOKS[words[0]][0]) == HOOKS[words[0]][0]:
            reply = _answer(words, event)
            output = quick_json.dumps(reply) if reply else output
    finally:
        _finish(output)


def _finish(output: str) -> NoReturn:
    """Whatever happened, the prompt goes on; and the interpreter's clean-up would add a tenth to the time."""
    try:
        sys.stdout.buffer.write(output.encode())
        sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def _answer(words: list[str], event: dict[str, Any]) -> dict[str, Any]:
    name, cwd = words[0], event.get("cwd")
    if not isinstance(cwd, str) or not cwd:
        if name == "subagent":
            return {}  # This process's own folder may not be the project.
        cwd = None
    try:
        context = _context(cwd, name, event)
    except SingularError as error:
        # With no state directory there is no way to say it once, so it is not said on prompts.
        stop = {"continue": False} if name == "expand" else {}
        return {**stop, "systemMessage": f"[singular] {error}"} if name in ("session", "expand") else {}
    # Codex also runs the plugin as it is, and only its events have a turn_id.
    host = "codex" if "codex" in words or "turn_id" in event else "claude"
    turn = Turn(context, event, host)
    if "--remember-python" in words:
        from singular.hooks.interpreter import remember_python

        remember_python(context.environment)
    run_handler(name, turn)
    return turn.reply(HOOKS[name][0])


def _context(cwd: str | None, name: str, event: dict[str, Any]) -> Context:
    context = Context(cwd, in_host=True)
    if name == "session" or context.environment.from_project.ignored:
        from singular.state import variable_records

        if event.get("source") == "startup" and variable_records.forget_ignored(context.environment):
            context = Context(cwd, in_host=True)
        variable_records.note_ignored(context.environment, os.environ)
        variable_records.note_state_dir(context.environment)
    return context


def run_handler(name: str, turn: Turn) -> None:
    """What the handler had added to the reply before a failure is kept."""
    _, module, handler = HOOKS[name]
    try:
        getattr(__import__(f"singular.hooks.{module}", fromlist=[handler]), handler)(turn)
    except (SingularError, OSError) as error:
        turn.context.log("warn", f"hook {name} failed", error=type(error).__name__)
        turn.tell_once(str(error))
    except Exception as error:
        from singular.system.log import crash_report

        turn.context.log("error", f"hook {name} crashed", **crash_report(error))
        turn.tell_once("internal error in a hook; `singular doctor` shows where, so that you can report it")
