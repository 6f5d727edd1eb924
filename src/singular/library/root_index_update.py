"""Bringing a shelf's files up to date, under a lock."""

from __future__ import annotations

import io
import marshal
import os
from typing import Callable

from singular.config.context import Context
from singular.library.policy import Policy
from singular.library.root_index import FIRST_IN_HEAD, NO_DOC, RootIndex
from singular.search.index.segment import Segment
from singular.search.index.segment_writer import SegmentWriter, SkillText
from singular.skills.formats import format_registry
from singular.skills.reading import ParsedSkill, read_skill
from singular.skills.scanning import Scan, SkillFile
from singular.skills.skill import MARSHAL_VERSION, stamp_of
from singular.system.files import Lock, Replacement, remove_file

Progress = Callable[[str, int, int], None]

# Every update indexes the head's files again, so past this many, or a twentieth of the shelf, a new base is written.
MAX_HEAD_FILES = 100
# Each costs the prompt hook a stat.
MAX_WATCHED_FOLDERS = 48
_LOCK_WAIT_SECONDS = 900


def add_reading(writer: SegmentWriter, reading: ParsedSkill, body_chars: int | None = None) -> int:
    skill = reading.skill
    text = SkillText(
        reading.title, skill.description, reading.when_to_use, " ".join(skill.tags), reading.body[:body_chars]
    )
    return writer.add(skill.packed(), skill.name, None if skill.skipped or skill.turned_off else text)


class Update:
    """One shelf's new files, built from what changed since its old ones."""

    def __init__(self, index: RootIndex, policy: Policy, progress: Progress | None) -> None:
        self._index_of_roots = index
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
            self._new_base, changed = self._index(self._scan.files, in_head=False), []
        self._head = self._index(changed, in_head=True)
        self._head.add(marshal.dumps((self._stamps, self._docs), MARSHAL_VERSION), "", None)

    def _keep_unchanged(self) -> list[SkillFile]:
        old_stamps, old_docs = self._index_of_roots.manifest()
        changed = []
        for found in self._scan.files:
            doc = old_docs.get(found.path, FIRST_IN_HEAD)
            if doc > FIRST_IN_HEAD and not found.skipped and old_stamps[found.path] == stamp_of(found.path):
                self._stamps[found.path], self._docs[found.path] = old_stamps[found.path], doc
            else:
                changed.append(found)
        return changed

    def _index(self, files: list[SkillFile], *, in_head: bool) -> SegmentWriter:
        writer = SegmentWriter()
        for done, found in enumerate(files, 1):
            self._stamps[found.path], self._docs[found.path] = stamp_of(found.path, settled=True), NO_DOC
            if reading := read_skill(found, self._registry):
                reading.skill.audit = self._policy.audit(reading.body)
                doc = add_reading(writer, reading)
                self._docs[found.path] = FIRST_IN_HEAD - doc if in_head else doc
            if self._progress:
                self._progress("Indexing skills", done, len(files) + 1)
        return writer

    def _meta(self) -> bytes:
        roots = [root.path for root in self._index_of_roots.roots]
        # A folder that was made but has no SKILL.md yet is the likeliest place for the next skill.
        others = [path for path in self._scan.open_folders if path not in roots][: 20 * MAX_WATCHED_FOLDERS]
        others.sort(key=lambda path: (os.path.dirname(path) not in roots, -_modified(path)))
        watched = [(path, self._stamps[path]) for path in (*roots, *others[:MAX_WATCHED_FOLDERS])]
        meta = {
            "identity": self._index_of_roots.identity,
            "base": self._base_name,
            "dead": self._dead,
            "watched": watched,
        }
        return marshal.dumps({**meta, "audit": self._audit_key}, MARSHAL_VERSION)

    def save(self) -> None:
        """The head is replaced last, so a kill leaves the old shelf or the new."""
        path = self._index_of_roots.path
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
        self._index_of_roots.take(
            Segment(stream), self._new_base.segment() if self._new_base else self._index_of_roots.base
        )


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def update_index(
    context: Context, index: RootIndex, policy: Policy, *, rebuild: bool, on_disk: bool, progress: Progress | None
) -> None:
    """Make `shelf` current. If the cache cannot be written, the result serves this run from memory."""
    update = None
    if rebuild:
        index.close()
    try:
        if on_disk:
            with Lock(f"{index.path}.lock", wait_seconds=_LOCK_WAIT_SECONDS):
                if not rebuild and index.open() and index.is_current():
                    return  # Another process did the work while this one waited.
                update = Update(index, policy, progress)
                update.save()
                if index.open():
                    return
                update = None
    except OSError as error:
        context.log("warn", "index not saved", error=error.strerror)
    finally:
        if progress:
            progress("Indexing skills", 1, 1)
    (update or Update(index, policy, progress)).keep_in_memory()
