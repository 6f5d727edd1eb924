"""Opening the library for a command, exactly as the prompt hook sees it, and finding a skill by a typed name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from singular.commands.framework.call import Argument, Call
from singular.config.host_table import DEFAULT_HOST
from singular.hosts import hosts_set_up, routing_host, routing_hosts
from singular.library.library import Library
from singular.routing.decision import Request
from singular.routing.evaluate import RANKED
from singular.state.history import History
from singular.system.errors import SingularError

_HOST_NAMES = [host.name for host in routing_hosts()]
HOST = Argument("--host", choices=_HOST_NAMES, default=DEFAULT_HOST, help="whose own skills to use")


def library_as_routed(
    call: Call, folders: Sequence[str] = (), host: str = DEFAULT_HOST, prompt: str = "", *, report: bool = True
) -> Library:
    """The library with its index up to date. From here on the settings are the hooks'."""
    context = call.context
    context.see_as_hooks()
    paths = list(map(call.path, folders))
    for path in paths:
        if not os.path.isdir(path):
            raise SingularError(f"--folder {path} is not a folder", "give a folder that holds skills")
    library = Library(context, routing_host(host), extra_folders=paths)
    if call.console.in_terminal:
        library.refresh(progress=call.console.progress)
    else:
        library.open_with_deadline(prompt)
    for path, problem in library.problems() if report else ():
        call.console.note(f"{path}: {problem}")
    return library


def libraries_in_use(call: Call) -> Iterator[Library]:
    """Claude Code's library and, in a terminal, that of each other host that has its folder on this machine."""
    for host in routing_hosts():
        is_here = call.console.in_terminal and os.path.isdir(host.home(call.context.environment))
        if host.name == DEFAULT_HOST or is_here:
            yield library_as_routed(call, host=host.name, report=host.name == DEFAULT_HOST)


def note_other_hosts(call: Call) -> None:
    """After an empty result for Claude Code, point to the hosts in which Singular is set up too."""
    if (
        call.args.host == DEFAULT_HOST
        and call.console.in_terminal
        and (hosts := hosts_set_up(call.context.environment))
    ):
        flags = " or ".join(f"--host {host.name}" for host in hosts)
        call.console.note(f"that is for Claude Code's skills; for another host's, add {flags}")


def name_meant(typed: str, names: Iterable[str]) -> str:
    """The one of `names` that was typed, perhaps in another case, after a slash or with no plugin prefix; or ""."""
    names, wanted = list(names), typed.strip().removeprefix("/").casefold()
    if typed in names:
        return typed
    same = {name for name in names if name.casefold() == wanted}
    same = same or {name for name in names if name.rpartition(":")[2].casefold() == wanted}
    if len(same) > 1:
        raise SingularError(f"{typed} may mean several skills", "give one of: " + ", ".join(sorted(same)))
    return next(iter(same), "")


def request_for(
    call: Call, library: Library, prompt: str, *, installed_only: bool = False, history: History | None = None
) -> Request:
    """The request that the prompt hook would make, with enough matches to explain it. The session is new by default."""
    context, host = call.context, routing_host(call.args.host)
    history = history or History(context.environment)
    return Request(prompt, context, host, library, history, ranked=RANKED, installed_only=installed_only)
