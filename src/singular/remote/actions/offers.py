"""What a repository, pack or index has to choose from, for `add --all`, globs and the picker."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from singular.remote.budget import NetworkBudget
from singular.remote.failures import OFFLINE, NoSuchSkillError, UnavailableError, enforce
from singular.remote.sources.git_skills import open_skills
from singular.remote.sources.registered import GIT, INDEX, Source
from singular.remote.sources.snapshots import matching_entries, take_snapshot
from singular.remote.sources.suppliers import supplier_for
from singular.trust.references import Reference
from singular.trust.sanitizer import sanitize_line

_DESCRIPTION_CHARS = 300


class Offer(NamedTuple):
    """A skill that can be asked for. `names` are all that a glob may match."""

    reference: Reference
    names: tuple[str, ...]
    raw_description: str

    @property
    def description(self) -> str:
        return sanitize_line(self.raw_description, _DESCRIPTION_CHARS)


def offers_at(network: NetworkBudget, place: Reference) -> list[Offer]:
    enforce(place, network.gates.blocked(place.repository))
    source = supplier_for(network, place)
    try:
        offers = _in_copy(network, place, source) if source and source.kind != GIT else _in_git(network, place, source)
    except UnavailableError as error:
        if not source or (network.in_terminal and error.state != OFFLINE):
            raise
        offers = _in_copy(network, place, source)
    if not offers:
        raise NoSuchSkillError("", str(place), [])
    return sorted(offers)


def _in_git(network: NetworkBudget, place: Reference, source: Source | None) -> list[Offer]:
    return [
        Offer(place._replace(skill=skill.id), (skill.id, skill.name), skill.description)
        for skill in open_skills(network, place, source).choices()
    ]


def _in_copy(network: NetworkBudget, place: Reference, source: Source) -> list[Offer]:
    if source.kind == INDEX:
        with suppress(UnavailableError):  # The copy serves, and each skill's own fetch will say so.
            take_snapshot(network, source)
    entries = {entry.record.parsed.skill: entry for entry in reversed(matching_entries(network, source, place))}
    return [Offer(place._replace(skill=key), (key, one.record.name), one.description) for key, one in entries.items()]
