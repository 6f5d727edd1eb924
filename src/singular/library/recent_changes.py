"""Reading what an index lacks into memory, within a deadline: for a prompt, or for a search during a build."""

from __future__ import annotations

import os
import re
import time
from math import log

from singular.library.file_indexing import add_skill
from singular.library.root_index import FIRST_IN_HEAD, NO_DOC, RootIndex
from singular.search.index.segment_writer import SegmentWriter
from singular.search.text.terms import stems
from singular.skills.reading import format_registry, read_skill
from singular.skills.scanning import Scan, SkillFile
from singular.skills.skill import stamp_of
from singular.system.files import open_regular
from singular.system.paths import ancestors

# Each body is cut, so that one long skill does not take the time of many.
MAX_BODY_CHARS = 12_000
# Further down the order of likelihood, hardly a skill would reach the top of a ranking.
MAX_FILES_READ = 250
# More new files than this may not all be read in time, so their order matters.
_FEW_FILES = 50
_PREVIEW_BYTES = 1200
_MAX_WORDS = 40
_NAME_LINE = re.compile(rb"""^name:[ \t"']*([^\r\n"']*)""", re.M)


def index_changes(indexes: list[RootIndex], prompt: str, deadline: float) -> None:
    """Hide the docs of changed files, and index the changed and new files into each index's `extra`."""
    started = time.monotonic()

    def after(share: float) -> float:
        return started + share * (deadline - started)

    new: list[tuple[RootIndex, SkillFile]] = []
    for index in indexes:
        # Some of the time for looking is kept back, so that one huge folder does not hide the others.
        now = time.monotonic()
        until = after(0.5) if index is indexes[-1] else max((now + after(0.5)) / 2, after(0.4))
        new += [(index, found) for found in _unindexed(index, now, until)]
    if len(new) > _FEW_FILES:
        new = [new[at] for at in _by_likelihood([found for _, found in new], prompt, after(0.65))[:MAX_FILES_READ]]
    writers = {index: (SegmentWriter(), format_registry(index.formats)) for index in indexes}
    for number, (index, found) in enumerate(new):
        # The rest of the time is for writing the segments. However slow the machine, the likeliest few are read.
        if number > 10 and time.monotonic() > after(0.85):
            break
        writer, registry = writers[index]
        if parsed := read_skill(found, registry):
            add_skill(writer, parsed, MAX_BODY_CHARS)
    for index, (writer, _) in writers.items():
        index.extra = writer.segment()


def _unindexed(index: RootIndex, started: float, deadline: float) -> list[SkillFile]:
    """The files that are new or changed. The docs of those that changed or went are hidden."""
    (stamps, docs), checked_by = index.manifest(), started + 0.6 * (deadline - started)
    changed = {path for path, stamp in stamps.items() if time.monotonic() < checked_by and stamp_of(path) != stamp}
    for path in changed:
        doc = docs.get(path, NO_DOC)
        segment, number = (index.base, doc) if doc >= 0 else (index.head, FIRST_IN_HEAD - doc)
        if segment and doc != NO_DOC:
            segment.dead.add(number)
    skill_folders = {folder for folder, name in map(os.path.split, docs) if name.lower() == "skill.md"}
    known = skill_folders - {folder for path in changed for folder in ancestors(path)}
    files = Scan(index.roots, known, deadline).files
    return [found for found in files if found.path in changed or found.path not in docs]


def _by_likelihood(files: list[SkillFile], prompt: str, deadline: float) -> list[int]:
    """The files' positions, by the prompt's rarer words in their names and first lines: far quicker than indexing."""
    # A term may be the long form of a word, so a short query also counts as it was typed.
    terms = dict.fromkeys([prompt[:100].strip().lower(), *stems(f"{prompt[:1000]} {prompt[-1000:]}")])
    words = [term.encode("utf-8", "replace") for term in terms if term][:_MAX_WORDS]
    names = [os.fsencode(found.name).lower() for found in files]
    previews = list(names)
    for position, found in enumerate(files):
        if time.monotonic() > deadline:
            break
        try:
            with open_regular(found.path) as file:
                preview = file.read(_PREVIEW_BYTES).lower()
        except OSError:
            continue
        previews[position] += preview
        if line := _NAME_LINE.search(preview):
            names[position] = line[1].strip() or names[position]
    scores = [0.0] * len(files)
    for word in words:
        matching = [position for position, preview in enumerate(previews) if word in preview]
        weight = log(1 + len(files) / (len(matching) + 1)) ** 2
        for position in matching:
            scores[position] += 2 * weight if word in names[position] else weight
    # Namesakes stay together, as only one of them is in use.
    best: dict[bytes, float] = {}
    for name, score in zip(names, scores):
        best[name] = max(best.get(name, 0.0), score)
    return sorted(range(len(files)), key=lambda at: (-best[names[at]], names[at], -scores[at]))
