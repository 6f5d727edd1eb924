"""Bringing an index up to date: on disk under a lock, or for the prompt hook, in memory within a deadline."""

from __future__ import annotations

import io
import marshal
import os
import re
import time
from typing import Callable

from singular.config.context import Context
from singular.library.policy import Policy
from singular.library.root_index import FIRST_IN_HEAD, NO_DOC, RootIndex
from singular.search.index.segment import Segment
from singular.search.index.segment_writer import SegmentWriter, SkillText
from singular.search.text.phrases import cue_of_phrase
from singular.search.text.terms import stems
from singular.skills.file_patterns import literal_runs
from singular.skills.reading import ParsedSkill, format_registry, read_skill
from singular.skills.scanning import Scan, SkillFile
from singular.skills.skill import MARSHAL_VERSION, stamp_of
from singular.system.files import Lock, Replacement, open_regular, remove_file
from singular.system.paths import ancestors

Progress = Callable[[str, int, int], None]

# Every update indexes the head's files again, so past this many, or a twentieth of all files, a new base is written.
MAX_HEAD_FILES = 100
# Each costs the prompt hook a stat.
MAX_WATCHED_FOLDERS = 48
_LOCK_WAIT_SECONDS = 900
# Under a deadline each body is cut, so that one long skill does not take the time of many.
MAX_BODY_CHARS = 12_000
# More new files than this may not all be read in time, so their order matters.
_FEW_FILES = 50
_PREVIEW_BYTES = 1200
_MAX_WORDS = 40


def text_to_index(parsed: ParsedSkill, body_chars: int | None = None) -> SkillText:
    skill, body = parsed.skill, parsed.body[:body_chars]
    return SkillText(parsed.title, skill.description, parsed.when_to_use, " ".join(skill.tags), body)


def _add_skill(writer: SegmentWriter, parsed: ParsedSkill, body_chars: int | None = None) -> int:
    skill, text = parsed.skill, text_to_index(parsed, body_chars)
    summary = f"{skill.name} {skill.description}"
    cues = [*(cue_of_phrase(phrase, summary) for phrase in skill.phrases), *map(_cue_of, skill.file_patterns)]
    return writer.add(skill.packed(), skill.name, None if skill.skipped or skill.turned_off else text, cues)


def _cue_of(pattern: str) -> str:
    """The longest text that a mention of a matching file has, less the words that a wildcard may lengthen."""
    whole_words = re.sub(r"\w*[*?][\w*?]*", "*", pattern)
    return max(literal_runs(whole_words) or literal_runs(pattern), key=len, default="")


class Update:
    """The new files of one index, built from its old ones and the skills that changed."""

    def __init__(self, index: RootIndex, policy: Policy, progress: Progress | None) -> None:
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
        writer = SegmentWriter()
        for done, found in enumerate(files, 1):
            self._stamps[found.path], self._docs[found.path] = stamp_of(found.path, settled=True), NO_DOC
            if parsed := read_skill(found, self._registry):
                parsed.skill.audit = self._policy.audit(parsed.body)
                doc = _add_skill(writer, parsed)
                self._docs[found.path] = FIRST_IN_HEAD - doc if in_head else doc
            if self._progress:
                self._progress("Indexing skills", done, len(files) + 1)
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


def index_changes(index: RootIndex, prompt: str, deadline: float) -> None:
    """Hide the docs of changed files, and index the changed and new files into `index.extra`."""
    started = time.monotonic()

    def after(share: float) -> float:
        return started + share * (deadline - started)

    stamps, docs = index.manifest()
    changed = {path for path, stamp in stamps.items() if time.monotonic() < after(0.3) and stamp_of(path) != stamp}
    for path in changed:
        doc = docs.get(path, NO_DOC)
        segment, number = (index.base, doc) if doc >= 0 else (index.head, FIRST_IN_HEAD - doc)
        if segment and doc != NO_DOC:
            segment.dead.add(number)
    skill_folders = {folder for folder, name in map(os.path.split, docs) if name.lower() == "skill.md"}
    known = skill_folders - {folder for path in changed for folder in ancestors(path)}
    scan = Scan(index.roots, known, after(0.5))
    new = [found for found in scan.files if found.path in changed or found.path not in docs]
    registry, writer = format_registry(index.formats), SegmentWriter()
    for number, found in enumerate(_likeliest_first(new, prompt, after(0.65)) if len(new) > _FEW_FILES else new):
        # The rest of the time is for writing the segment. However slow the machine, the likeliest few are read.
        if number > 10 and time.monotonic() > after(0.85):
            break
        if parsed := read_skill(found, registry):
            _add_skill(writer, parsed, MAX_BODY_CHARS)
    index.extra = writer.segment()


def _likeliest_first(files: list[SkillFile], prompt: str, deadline: float) -> list[SkillFile]:
    """Sort files by the prompt's rarer words in their name and first lines, which is far quicker than indexing."""
    words = [stem.encode() for stem in dict.fromkeys(stems(prompt[:1000] + " " + prompt[-1000:]))][:_MAX_WORDS]
    texts = [os.fsencode(found.name).lower() for found in files]
    for position, found in enumerate(files):
        if time.monotonic() > deadline:
            break
        try:
            with open_regular(found.path) as file:
                texts[position] += file.read(_PREVIEW_BYTES).lower()
        except OSError:
            pass
    scores = [0.0] * len(files)
    for word in words:
        matching = [position for position, text in enumerate(texts) if word in text]
        for position in matching:
            scores[position] += len(matching) ** -0.5
    return [files[position] for position in sorted(range(len(files)), key=lambda position: -scores[position])]
