"""`singular serve`: read the flags, start the threads, and exit when the supervisor says so."""

from __future__ import annotations

import os
import sys
import threading
from argparse import Namespace

from singular.commands.framework import parsing
from singular.config.context import Context
from singular.mcp.calls import Calls
from singular.mcp.indexer import CHILD_WORD, Indexer, run_child
from singular.mcp.stdio import Connection
from singular.mcp.supervisor import Supervisor
from singular.serving.served_skills import pattern_warnings
from singular.serving.service import Service
from singular.system.errors import SingularError, describe_os_error
from singular.system.text import one_line


def main(words: list[str]) -> int:
    if words == [CHILD_WORD] and not os.isatty(0):
        return run_child()
    supervisor = Supervisor()
    try:
        args = parsing.parse(["serve", *words]).args
        context = Context(parsing.project_folder(args), in_host=args.plugin)
        # A host does not start a plugin's server again, so that one stays, and each call says what to correct.
        if not args.plugin:
            context.settings.require_valid()
    except SingularError as error:
        _say(str(error))
        return error.exit_code
    except OSError as error:
        _say(describe_os_error(error))
        return 1
    _serve(supervisor, context, args)
    # Threads may be waiting for input or building the index; nothing that they hold needs closing.
    os._exit(0)


def _serve(supervisor: Supervisor, context: Context, args: Namespace) -> None:
    def detail(text: str) -> None:
        if not args.quiet and (args.verbose or context.settings["logging.level"] == "debug"):
            _say(text)

    for warning in () if args.quiet else [*context.warnings, *pattern_warnings(context)]:
        _say(warning)
    if os.isatty(0) and not args.quiet:
        _say("waiting for an MCP client on standard input; `singular install --help` shows how to wire one up")
    indexer = Indexer(context)
    service = Service(context, args.folder, detail, indexer.update)
    calls = Calls(service)
    detail(f"serving, with the settings of {context.settings.path}")
    threading.Thread(target=Connection(calls, supervisor.stop).listen, daemon=True).start()
    reason, unanswered = supervisor.run(service, calls)
    indexer.stop()
    context.log("debug", "server-stopped", reason=reason, unanswered=unanswered)
    (_say if unanswered and not args.quiet else detail)(f"stopped ({reason}); calls not answered: {unanswered}")


def _say(text: str) -> None:
    try:
        if sys.stderr:
            print(f"singular: {one_line(text)}", file=sys.stderr, flush=True)
    except OSError:
        pass
