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
    if len(new) > _FEW_FILES:
        new = _likeliest_first(new, prompt, after(0.65))[:MAX_FILES_READ]
    registry, writer = format_registry(index.formats), SegmentWriter()
    for number, found in enumerate(new):
        # The rest of the time is for writing the segment. However slow the machine, the likeliest few are read.
        if number > 10 and time.monotonic() > after(0.85):
            break
        if parsed := read_skill(found, registry):
            add_skill(writer, parsed, MAX_BODY_CHARS)
    index.extra = writer.segment()


def _likeliest_first(files: list[SkillFile], prompt: str, deadline: float) -> list[SkillFile]:
    """Sort files by the prompt's rarer words in their name and first lines, which is far quicker than indexing."""
    text = f"{prompt[:1000]} {prompt[-1000:]}"
    # A term may be the long form of a word, so a short query also counts as it was typed.
    words = [word.encode() for word in dict.fromkeys([prompt[:100].strip().lower(), *stems(text)]) if word][:_MAX_WORDS]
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
            names[position] += b" " + line[1]
    scores = [0.0] * len(files)
    for word in words:
        matching = [position for position, preview in enumerate(previews) if word in preview]
        weight = log(1 + len(files) / (len(matching) + 1)) ** 2
        for position in matching:
            scores[position] += 2 * weight if word in names[position] else weight
    # Namesakes stay together, as only one of them is in use.
    best: dict[bytes, float] = {}
    keys = [name.rpartition(b" ")[2] for name in names]
    for key, score in zip(keys, scores):
        best[key] = max(best.get(key, 0.0), score)
    return [files[at] for at in sorted(range(len(files)), key=lambda at: (-best[keys[at]], keys[at]))]
