"""`singular hook NAME --dry-run`: what a hook would do in a new session, for people to read."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
from typing import Any

from singular.config.context import Context
from singular.hooks.main import HOOKS, run_handler
from singular.hooks.turn import Turn
from singular.system.errors import SingularError
from singular.system.text import visible


def _event(name: str, text: str) -> dict[str, Any]:
    events: dict[str, dict[str, Any]] = {
        "session": {"source": "startup"},
        "prompt": {"prompt": text},
        "expand": {"command_name": "singular:singular", "command_args": text},
        "agent": {"tool_name": "Agent", "tool_input": {"prompt": text}},
        "read": {"tool_name": "Read", "tool_input": {"file_path": text}},
        "skill": {"tool_name": "Skill", "tool_input": {"skill": text}},
    }
    return events.get(name, {})


def dry_run(words: list[str]) -> int:
    parser = argparse.ArgumentParser("singular hook", description=__doc__)
    parser.add_argument("name", choices=HOOKS)
    parser.add_argument("text", nargs="*", help="the prompt, task, path or /singular arguments")
    parser.add_argument("--dry-run", action="store_true", required=True)
    parser.add_argument("--cwd", metavar="DIR", help="act as if started in this project folder")
    parser.add_argument("--host", choices=("claude", "codex"), default="claude")
    parser.add_argument("--json", action="store_true", help="print the reply as the host would get it")
    args = parser.parse_intermixed_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    variables = {name: value for name, value in os.environ.items() if name != "CLAUDE_PROJECT_DIR"}
    try:
        context = Context(args.cwd, in_host=True, variables=variables)
    except SingularError as error:
        print(visible(f"singular: {error}"), file=sys.stderr)
        return 1
    turn = Turn(context, _event(args.name, " ".join(args.text)), args.host, dry_run=True)
    run_handler(args.name, turn)
    lines = [*turn.for_user, *turn.for_model, *(f"{key}: {json.dumps(value)}" for key, value in turn.specific.items())]
    text = "\n".join(lines) or f"[singular] (nothing added: {turn.silence})"
    print(json.dumps(turn.reply(HOOKS[args.name][0])) if args.json else visible(text))
    return 0
