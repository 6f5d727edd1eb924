"""Indexing a large folder in a child process, whose memory and time are then not the server's.

The child reads its job from standard input, which then stays open: it ends with the server, however that ends.
"""

from __future__ import annotations

import json
import os
import sys
import threading
from typing import TYPE_CHECKING, Any, Callable

from singular.config.context import Context
from singular.hosts.host import HostSkills
from singular.library.policy import Policy
from singular.library.root_index import RootIndex
from singular.serving.refresh import LONG_BUILD, SMALL_REFRESH
from singular.skills.skill import Root
from singular.system.files import make_directory
from singular.system.priority import yield_to_user
from singular.system.program import own_command

if TYPE_CHECKING:
    from subprocess import Popen

CHILD_WORD = "indexer"
_EXIT_SECONDS = 0.15


class Indexer:
    """Runs the indexing children, one at a time."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._child: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def update(self, index: RootIndex, rebuild: bool, on_start: Callable[[int], None]) -> bool:
        """Have the child update a large index's files, and wait. False if the index is small, or the child failed."""
        if (files := _files_for_child(index)) <= SMALL_REFRESH:
            return False
        on_start(files)
        import subprocess

        roots = [(root.path, root.layout, root.origin, root.prefix) for root in index.roots]
        job = json.dumps([self._context.environment.cwd, self._context.in_host, roots, rebuild])
        command, null = [*own_command(), "serve", CHILD_WORD], subprocess.DEVNULL
        variables, pipe = self._context.environment.for_children(), subprocess.PIPE
        # A session of its own lets it lower its priority against other sessions, and be killed with its workers.
        options: dict[str, Any] = {"stdin": pipe, "stdout": null, "stderr": null, "start_new_session": True}
        try:
            with self._lock, subprocess.Popen(command, env=variables, **options) as child:
                assert child.stdin
                self._child = child
                child.stdin.write(job.encode() + b"\n")
                child.stdin.flush()
                return not child.wait()
        except OSError:
            return False

    def stop(self) -> None:
        """Kill the child, and let no other start."""
        if self._child and self._child.returncode is None:
            from singular.config.processes import kill_tree

            kill_tree(self._child.pid)
        self._lock.acquire(timeout=_EXIT_SECONDS)


def _files_for_child(index: RootIndex) -> int:
    """How many files the index has at least; 0 if it cannot be saved."""
    from singular.skills.scanning import Scan

    folder = os.path.dirname(index.path)
    try:
        make_directory(folder)
    except OSError:
        return 0
    known = sum(segment.count for segment in index.segments)
    if not os.access(folder, os.W_OK):
        return 0
    return known if known > SMALL_REFRESH else len(Scan(index.roots, most_files=LONG_BUILD).files)


def run_child() -> int:
    from singular.library.root_index_update import update_index

    try:
        cwd, in_host, roots, rebuild = json.loads(sys.stdin.buffer.readline())
    except (ValueError, TypeError):
        print("singular: the indexer is started by the server, not by hand", file=sys.stderr)
        return 2
    threading.Thread(target=_exit_with_server, daemon=True).start()
    yield_to_user()
    context = Context(cwd, in_host=in_host)
    index = RootIndex(context, [Root(*root) for root in roots])
    policy = Policy(context, HostSkills(), [], serving=True)
    update_index(context, index, policy, None, rebuild=rebuild, on_disk=True)
    return 0


def _exit_with_server() -> None:
    os.read(0, 1)
    os._exit(1)
