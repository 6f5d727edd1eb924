"""Writing the catalogue's two index segments."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator

from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.candidates import Candidate
from singular.remote.installed.pins import Pins
from singular.remote.records import Fetched
from singular.remote.remote_index import PUBLIC, SOURCES, catalogue_path, open_part, sources_digest
from singular.remote.sources.registered import registered_sources
from singular.remote.sources.snapshots import open_snapshot
from singular.search.index.segment import DamagedIndexError, Segment
from singular.search.index.segment_writer import SegmentWriter, SkillText
from singular.skills.frontmatter import decode, split_frontmatter
from singular.system.errors import SingularError
from singular.system.files import Replacement
from singular.trust.names import folder_name
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import skill_file

# How much of a SKILL.md is ranked: all of 19 in 20 real ones.
MAX_RANKED_CHARS = 24_000
MAX_DESCRIPTION_CHARS = 300


def public_index(network: NetworkBudget, candidates: list[tuple[Candidate, str]]) -> Segment:
    """The index of public candidates, each given with its SKILL.md or "". It is rewritten only after a change."""
    facts = [(one.reference, one.installs, one.audit, one.commit, bool(text)) for one, text in candidates]
    digest = hashlib.sha256(repr(facts).encode()).hexdigest().encode()
    return _open_if_current(network, PUBLIC, digest) or _write(network, PUBLIC, digest, candidates)


def sources_index(network: NetworkBudget, *, rebuild: bool = False) -> Segment:
    key = sources_digest(network.context)
    current = None if rebuild else _open_if_current(network, SOURCES, key)
    return current or _write(network, SOURCES, key, _source_candidates(network))


def _open_if_current(network: NetworkBudget, name: str, meta: bytes) -> Segment | None:
    segment = open_part(network.environment, name)
    if not segment:
        return None
    network.callback(segment.close)
    try:
        segment.verify()
    except DamagedIndexError:
        return None
    return segment if segment.meta == meta else None


def _write(network: NetworkBudget, name: str, meta: bytes, candidates: Iterable[tuple[Candidate, str]]) -> Segment:
    writer = SegmentWriter()
    for candidate, text in candidates:
        frontmatter = split_frontmatter(text)
        description, when_to_use = (str(frontmatter.fields.get(key) or "") for key in ("description", "when_to_use"))
        candidate.description = sanitize_line(description, MAX_DESCRIPTION_CHARS)
        ranked = SkillText(candidate.skill, description=description, when_to_use=when_to_use, body=frontmatter.body)
        writer.add(candidate.packed(), candidate.folder, ranked)
    try:
        with Replacement(catalogue_path(network.environment, name), durable=False) as file:
            writer.write(file, meta)
    except OSError:
        return writer.segment()
    return _open_if_current(network, name, meta) or writer.segment()


def _source_candidates(network: NetworkBudget) -> Iterator[tuple[Candidate, str]]:
    """Each skill of the registered sources with its SKILL.md. The first source that has a reference supplies it."""
    sources, seen = registered_sources(network.context), set()
    for source in sources:
        others = {"", *(other.name for other in sources)} - {source.name}
        try:
            snapshot, pins = open_snapshot(network, source), Pins(network.context).records
            for entry in network.tracked(f"Indexing {source.name}", snapshot.entries, len(snapshot.entries)):
                record, pinned = entry.record, pins.get(entry.record.reference)
                # Loading it would give the pinned content, so this source must not be named as its supplier.
                pinned_elsewhere = pinned and pinned.source in others and pinned.content_hash != record.content_hash
                if record.reference not in seen and not pinned_elsewhere:
                    seen.add(record.reference)
                    yield _candidate(snapshot.fetch(entry))
        except SingularError as error:
            network.note(str(error))


def _candidate(skill: Fetched) -> tuple[Candidate, str]:
    record, document = skill.record, skill_file(skill.files)
    candidate = Candidate(record.reference, folder_name(record.parsed.skill), record.installs, record.source)
    candidate.names, candidate.commit = list(record.names), record.commit
    candidate.audit, candidate.checked = record.audit, record.checked
    return candidate, decode(document.data)[:MAX_RANKED_CHARS] if document else ""
