"""Indexing many files on every core. Each worker is another Singular process, which ends when its input does.

Workers take a batch of files at a time, and the parts are joined in the files' order, so the index is the same however
many there were.
"""

from __future__ import annotations

import gc
import marshal
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import IO, Any

from singular import __version__
from singular.config.context import Context
from singular.library.file_indexing import Outcomes, add_files
from singular.library.policy import audit_with
from singular.search.index.segment_writer import Part, SegmentWriter
from singular.search.kinds.purpose import PRODUCT_MODEL, PURPOSE_MODEL
from singular.skills.scanning import SkillFile
from singular.skills.skill import MARSHAL_VERSION
from singular.system.priority import yield_to_user
from singular.system.program import own_command

WORKER_WORD = "index-worker"
# Starting a worker costs about as much as indexing a third of these.
FILES_PER_WORKER = 200
# Each takes about 70 MB, and past this many the joining of their parts is what takes the time.
MAX_WORKERS = 16
_SIZE_BYTES = 4
_IN_BACKGROUND = "--background"

Worker = subprocess.Popen[bytes]


def worker_count(files: int) -> int:
    """0 if it is quicker to index them here."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, files // FILES_PER_WORKER, MAX_WORKERS)
    return count if count > 1 else 0


def indexed_by_workers(
    batches: Sequence[Sequence[SkillFile]], count: int, context: Context, *settings: object
) -> Iterator[tuple[Outcomes, Part] | None]:
    """Each batch's result in order; None where a worker failed. `settings` are the formats, then the audit's."""
    # No command waits for a thread's work. A job or the server's child has lowered its own priority already.
    is_background = threading.current_thread() is not threading.main_thread()
    command = [*own_command(), WORKER_WORD, *[_IN_BACKGROUND] * is_background]
    variables, idle = context.environment.for_children(), queue.SimpleQueue[Any]()
    workers: list[Worker] = []

    def index(batch: Sequence[SkillFile]) -> tuple[Outcomes, Part] | None:
        worker = idle.get()
        try:
            _send(worker.stdin, (__version__, settings, [found.fields() for found in batch]))
            return _receive(worker.stdout)  # type: ignore[no-any-return]
        except (OSError, ValueError, EOFError):
            return None
        finally:
            idle.put(worker)

    with suppress(OSError):
        pipe = subprocess.PIPE
        for _ in range(count):
            workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=variables))
            idle.put(workers[-1])
    pool = ThreadPoolExecutor(len(workers) or 1)
    try:
        yield from pool.map(index, batches) if workers else [None] * len(batches)
    finally:
        for worker in workers:
            worker.kill()
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            with suppress(OSError), worker:  # Closes its pipes, and waits for it.
                pass


def _send(stream: IO[bytes], value: Any) -> None:
    data = marshal.dumps(value, MARSHAL_VERSION)
    stream.write(len(data).to_bytes(_SIZE_BYTES, "little") + data)
    stream.flush()


def _receive(stream: IO[bytes]) -> Any:
    """Raises EOFError once the other process has gone."""
    return marshal.loads(stream.read(int.from_bytes(stream.read(_SIZE_BYTES), "little")))


def main(words: list[str]) -> int:
    if words not in ([], [_IN_BACKGROUND]) or os.isatty(0):
        print(f"singular: `{WORKER_WORD}` is started by the indexer, not by hand", file=sys.stderr)
        return 2
    if words:
        yield_to_user()
    parent = os.getppid()
    gc.disable()  # Indexing makes no cycles.
    PURPOSE_MODEL.keep_in_memory()
    PRODUCT_MODEL.keep_in_memory()
    with suppress(EOFError, ValueError, OSError, KeyboardInterrupt):
        # An update may have replaced the archive since the indexer started.
        while (job := _receive(sys.stdin.buffer))[0] == __version__:
            (registry, *audit_settings), writer = job[1], SegmentWriter()
            files = takewhile(lambda _: os.getppid() == parent, map(SkillFile.from_fields, job[2]))
            audit = partial(audit_with, *audit_settings)
            _send(sys.stdout.buffer, (add_files(writer, files, registry, audit, ranked=True), writer.part()))
    return 0
