"""`singular hook NAME --dry-run`: what a hook would do in a new session, for people to read."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys

from singular.config.context import Context
from singular.config.host_table import DEFAULT_HOST
from singular.hooks.turn import HOOKS, Turn
from singular.hosts import host_named, routing_hosts
from singular.hosts.host import HookEvent
from singular.system.errors import SingularError
from singular.system.text import visible


def dry_run(words: list[str]) -> int:
    parser = argparse.ArgumentParser("singular hook", description="Show what a hook would do in a new session.")
    parser.add_argument("name", choices=HOOKS)
    parser.add_argument("text", nargs="*", help="the prompt, task, path or /singular arguments")
    parser.add_argument("--dry-run", action="store_true", required=True)
    parser.add_argument("--cwd", metavar="DIR", help="act as if started in this project folder")
    parser.add_argument("--host", choices=[host.name for host in routing_hosts()], default=DEFAULT_HOST)
    parser.add_argument("--json", action="store_true", help="print the reply as the host would get it")
    args = parser.parse_intermixed_args(words)
    host = host_named(args.host)
    if args.name not in dict(host.hook_events):
        parser.error(f"{host.title} has no {args.name} hook")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    variables = {name: value for name, value in os.environ.items() if name != "CLAUDE_PROJECT_DIR"}
    try:
        context = Context(args.cwd, in_host=True, variables=variables)
    except SingularError as error:
        print(visible(f"singular: {error}"), file=sys.stderr)
        return 1
    event = HookEvent()
    # The text goes in whichever field the hook reads.
    event.prompt = event.command_line = event.task = " ".join(args.text)
    event.read_path = event.edit_path = event.used_skill = event.prompt
    turn = Turn(context, host, args.name, event, dry_run=True)
    turn.run()
    written = host.write_reply(args.name, event, turn.reply)
    others = {**written.get("hookSpecificOutput", {}), "hookEventName": None, "additionalContext": None}
    lines = [*turn.reply.for_user, *turn.reply.for_model]
    lines += [f"{key}: {json.dumps(value)}" for key, value in others.items() if value]
    text = "\n".join(lines) or f"[singular] (nothing added: {turn.silence})"
    print(json.dumps(written) if args.json else visible(text))
    return 0
