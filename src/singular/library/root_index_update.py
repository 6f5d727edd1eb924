"""Bringing an index up to date: on disk under a lock, or else in memory."""

from __future__ import annotations

import io
import marshal
import os
from collections.abc import Iterable
from itertools import repeat
from typing import Callable

from singular.config.context import Context
from singular.library.file_indexing import Outcomes, add_files
from singular.library.policy import Policy
from singular.library.root_index import FIRST_IN_HEAD, NO_DOC, RootIndex
from singular.search.index.segment import Segment
from singular.search.index.segment_writer import Part, SegmentWriter
from singular.skills.reading import format_registry
from singular.skills.scanning import Scan, SkillFile
from singular.skills.skill import MARSHAL_VERSION, stamp_of
from singular.system.files import Lock, Replacement, remove_file

Progress = Callable[[str, int, int], None]

# Every update indexes the head's files again, so past this many, or a twentieth of all files, a new base is written.
MAX_HEAD_FILES = 100
# Each costs the prompt hook a stat.
MAX_WATCHED_FOLDERS = 48
_LOCK_WAIT_SECONDS = 900
# How many files are indexed between two reports of progress: here, and by a worker.
_BATCH, _WORKER_BATCH = 10, 100


class Update:
    """The new files of one index, built from its old ones and the skills that changed."""

    def __init__(self, context: Context, index: RootIndex, policy: Policy, progress: Progress | None) -> None:
        self._context = context
        self._index = index
        self._policy = policy
        self._progress = progress
        self._registry = format_registry(index.formats)
        self._scan = Scan(index.roots)
        self._stamps = dict(self._scan.stamps)
        self._docs: dict[str, int] = {}
        self._base_name = index.meta.get("base", "")
        self._new_base: SegmentWriter | None = None
        self._audit_key = index.meta["audit"] if self._base_name else policy.audit_key
        changed = self._keep_unchanged()
        self._dead = sorted(set(range(index.base.count if index.base else 0)) - set(self._docs.values()))
        if max(len(changed), len(self._dead) / 4) > max(MAX_HEAD_FILES, len(self._scan.files) // 20):
            self._base_name, self._dead, self._audit_key = os.urandom(4).hex(), [], policy.audit_key
            self._new_base, changed = self._index_files(self._scan.files, in_head=False), []
        self._head = self._index_files(changed, in_head=True)
        self._head.add(marshal.dumps((self._stamps, self._docs), MARSHAL_VERSION), "", None)

    def _keep_unchanged(self) -> list[SkillFile]:
        old_stamps, old_docs = self._index.manifest()
        changed = []
        for found in self._scan.files:
            doc = old_docs.get(found.path, FIRST_IN_HEAD)
            if doc > FIRST_IN_HEAD and not found.skipped and old_stamps[found.path] == stamp_of(found.path):
                self._stamps[found.path], self._docs[found.path] = old_stamps[found.path], doc
            else:
                changed.append(found)
        return changed

    def _index_files(self, files: list[SkillFile], *, in_head: bool) -> SegmentWriter:
        writer, ranked, workers = SegmentWriter(), self._index.is_ranked, 0
        if len(files) > MAX_HEAD_FILES:
            from singular.library import index_workers

            workers = index_workers.worker_count(len(files), is_ranked=ranked)
        size = _WORKER_BATCH if workers else _BATCH
        batches = [files[start : start + size] for start in range(0, len(files), size)]
        results: Iterable[tuple[Outcomes, Part] | None] = repeat(None, len(batches))
        if workers:
            job = index_workers.Job(self._registry, self._policy.audit_settings, ranked)
            results = index_workers.indexed_by_workers(batches, workers, self._context, job)
        for number, result in enumerate(results):
            if self._progress:
                self._progress("Indexing skills", number * size, len(files))
            doc, batch = writer.count, batches[number]
            if result:
                writer.extend(result[1])
            outcomes = (
                result[0] if result else add_files(writer, batch, self._registry, self._policy.audit, ranked=ranked)
            )
            for found, (stamp, is_doc) in zip(batch, outcomes):
                self._stamps[found.path] = stamp
                self._docs[found.path] = NO_DOC if not is_doc else FIRST_IN_HEAD - doc if in_head else doc
                doc += is_doc
        return writer

    def _meta(self) -> bytes:
        roots = [root.path for root in self._index.roots]
        # A folder that was made but has no SKILL.md yet is the likeliest place for the next skill.
        others = [path for path in self._scan.open_folders if path not in roots][: 20 * MAX_WATCHED_FOLDERS]
        others.sort(key=lambda path: (os.path.dirname(path) not in roots, -_modified(path)))
        watched = [(path, self._stamps[path]) for path in (*roots, *others[:MAX_WATCHED_FOLDERS])]
        meta = {"identity": self._index.identity, "base": self._base_name, "dead": self._dead, "watched": watched}
        return marshal.dumps({**meta, "audit": self._audit_key}, MARSHAL_VERSION)

    def save(self) -> None:
        """Write the files. The head is replaced last, so a kill leaves the old index or the new."""
        path = self._index.path
        if self._new_base:
            with Replacement(f"{path}.{self._base_name}", durable=False) as file:
                self._new_base.write(file)
        with Replacement(path, durable=False) as file:
            self._head.write(file, self._meta())
        folder, key = os.path.split(path)
        for name in os.listdir(folder):
            if name.lstrip(".").startswith(f"{key}.") and name not in (f"{key}.{self._base_name}", f"{key}.lock"):
                remove_file(os.path.join(folder, name))

    def keep_in_memory(self) -> None:
        stream = io.BytesIO()
        self._head.write(stream, self._meta())
        self._index.use_segments(Segment(stream), self._new_base.segment() if self._new_base else self._index.base)


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def update_index(
    context: Context, index: RootIndex, policy: Policy, progress: Progress | None, *, rebuild: bool, on_disk: bool
) -> None:
    """Bring `index` up to date. If the cache cannot be written, the result stays in memory for this run."""
    update = None
    if rebuild:
        index.close()
    try:
        if on_disk:
            with Lock(f"{index.path}.lock", wait_seconds=_LOCK_WAIT_SECONDS):
                if not rebuild and index.open() and index.is_current():
                    return  # Another process did the work while this one waited.
                update = Update(context, index, policy, progress)
                update.save()
                if index.open():
                    return
                update = None
    except OSError as error:
        context.log("warn", "index not saved", error=error.strerror)
    finally:
        if progress:
            progress("Indexing skills", 1, 1)
    (update or Update(context, index, policy, progress)).keep_in_memory()
