"""What the prompt hook does when the index is behind: read the changes into memory, within a deadline."""

from __future__ import annotations

import os
import time

from singular.library.root_index import NO_DOC, RootIndex
from singular.library.root_index_update import add_skill
from singular.search.index.segment_writer import SegmentWriter
from singular.search.text.terms import stems
from singular.skills.formats import format_registry
from singular.skills.reading import read_skill
from singular.skills.scanning import Scan, SkillFile
from singular.skills.skill import stamp_of
from singular.system.files import open_regular
from singular.system.paths import ancestors

# Each body is cut, so that one long skill does not take the time of many.
MAX_BODY_CHARS = 12_000
# More new files than this may not all be read in time, so their order matters.
_FEW_FILES = 50
_PREVIEW_BYTES = 1200
_MAX_WORDS = 40


def index_changes(index: RootIndex, prompt: str, deadline: float) -> None:
    """Hide the docs of changed files, and index the changed and new files into `index.extra`."""
    started = time.monotonic()

    def after(share: float) -> float:
        return started + share * (deadline - started)

    stamps, docs = index.manifest()
    changed = {path for path, stamp in stamps.items() if time.monotonic() < after(0.3) and stamp_of(path) != stamp}
    for path in changed:
        index.drop(docs.get(path, NO_DOC))
    skill_folders = {folder for folder, name in map(os.path.split, docs) if name.lower() == "skill.md"}
    known = skill_folders - {folder for path in changed for folder in ancestors(path)}
    new = [
        found for found in Scan(index.roots, known, after(0.5)).files if found.path in changed or found.path not in docs
    ]
    registry, writer = format_registry(index.formats), SegmentWriter()
    for number, found in enumerate(_likeliest_first(new, prompt, after(0.65)) if len(new) > _FEW_FILES else new):
        # The rest of the time is for writing the segment. However slow the machine, the likeliest few are read.
        if number > 10 and time.monotonic() > after(0.85):
            break
        if parsed := read_skill(found, registry):
            add_skill(writer, parsed, MAX_BODY_CHARS)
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
