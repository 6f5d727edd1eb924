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
from typing import IO, Any, NamedTuple

from singular import __version__
from singular.config.context import Context
from singular.library.file_indexing import Outcomes, add_files
from singular.library.policy import audit_with
from singular.search.index.segment_writer import Part, SegmentWriter
from singular.search.kinds.purpose import PRODUCT_MODEL, PURPOSE_MODEL
from singular.skills.scanning import SkillFile
from singular.skills.skill import MARSHAL_VERSION
from singular.system.files import read_or_empty
from singular.system.priority import yield_to_user
from singular.system.program import own_command

WORKER_WORD = "index-worker"
# Starting a worker costs about as much as indexing a third of these.
FILES_PER_WORKER, _UNRANKED_FILES_PER_WORKER = 200, 1500
# Each takes about 70 MB, and past this many the joining of their parts is what takes the time.
MAX_WORKERS = 16
_SIZE_BYTES = 4
_IN_BACKGROUND = "--background"

Worker = subprocess.Popen[bytes]


class Job(NamedTuple):
    """What all batches share: the format registry, `Policy.audit_settings`, and whether the files are to be ranked."""

    registry: list[dict[str, Any]]
    audit_settings: tuple[str, list[str], str]
    is_ranked: bool


def worker_count(files: int, *, is_ranked: bool = True) -> int:
    """0 if it is quicker to index them here."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container's share of the machine, as time in each period; "max" if it has no limit.
    quota = read_or_empty("/sys/fs/cgroup/cpu.max", 100).split()
    if len(quota) == 2 and quota[0].isdigit():
        cores = min(cores, -(-int(quota[0]) // int(quota[1])))
    count = min(cores, files // (FILES_PER_WORKER if is_ranked else _UNRANKED_FILES_PER_WORKER), MAX_WORKERS)
    return count if count > 1 else 0


def indexed_by_workers(
    batches: Sequence[Sequence[SkillFile]], count: int, context: Context, job: Job
) -> Iterator[tuple[Outcomes, Part] | None]:
    """Each batch's result in order; None where a worker failed."""
    # Nobody waits for an index that a thread builds. A job, or the server's child, has lowered its own priority.
    is_background = job.is_ranked and threading.current_thread() is not threading.main_thread()
    command = [*own_command(), WORKER_WORD, *[_IN_BACKGROUND] * is_background]
    variables, idle = context.environment.for_children(), queue.SimpleQueue[Any]()
    workers: list[Worker] = []
    failed: list[Worker] = []

    def index(batch: Sequence[SkillFile]) -> tuple[Outcomes, Part] | None:
        result, worker = None, idle.get()
        with suppress(OSError, ValueError, EOFError):
            _send(worker.stdin, (__version__, tuple(job), [found.fields() for found in batch]))
            result = _receive(worker.stdout)
        if not result:
            failed.append(worker)
        # The last one to fail stays in the queue, so that no batch waits for ever.
        if result or len(failed) >= len(workers):
            idle.put(worker)
        return result

    with suppress(OSError):
        pipe = subprocess.PIPE
        for _ in range(count):
            workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=variables))
            idle.put(workers[-1])
    pool = ThreadPoolExecutor(len(workers) or 1)
    try:
        yield from pool.map(index, batches) if workers else [None] * len(batches)
        if failed:
            context.log("warn", "an index worker failed")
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
        while (message := _receive(sys.stdin.buffer))[0] == __version__:
            (registry, audit_settings, is_ranked), writer = message[1], SegmentWriter()
            files = takewhile(lambda _: os.getppid() == parent, map(SkillFile.from_fields, message[2]))
            audit = partial(audit_with, *audit_settings)
            _send(sys.stdout.buffer, (add_files(writer, files, registry, audit, ranked=is_ranked), writer.part()))
    return 0
