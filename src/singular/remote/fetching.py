"""Fetching one skill from a supplier that has been chosen, and putting it to the gates."""

from __future__ import annotations

from singular.remote.budget import NetworkBudget
from singular.remote.dropped import drop_candidate
from singular.remote.failures import OFFLINE, NoSuchSkillError, UnavailableError, enforce
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.registered import GIT, INDEX, Source
from singular.remote.sources.registry import with_registry_stats
from singular.remote.sources.suppliers import claiming
from singular.system.errors import SingularError
from singular.trust.references import Reference


def from_snapshot(network: NetworkBudget, source: Source, record: SkillVersion) -> Fetched | None:
    from singular.remote.sources.snapshots import open_snapshot

    try:
        snapshot = open_snapshot(network, source)
    except SingularError:
        if source.kind == GIT:
            return None
        raise
    wanted = (record.reference, record.commit, record.content_hash)
    same = (
        one for one in snapshot.entries if (one.record.reference, one.record.commit, one.record.content_hash) == wanted
    )
    return next(map(snapshot.fetch, same), None)


def fetch_from(
    network: NetworkBudget,
    reference: Reference,
    source: Source | None,
    like: SkillVersion | None = None,
    *,
    live: bool = False,
) -> Fetched:
    """`like` is another version of the skill. With `live`, a copy of the source will not do."""
    if not source:
        return _from_github(network, reference, like)
    try:
        if source.kind == GIT:
            return enforce_gates(network, _from_git(network, reference, source, like))
        is_live = source.kind == INDEX and reference.skill and not reference.commit and not reference.place
        skill = (_from_index if is_live else _copy_of)(network, reference, source)
    except UnavailableError as error:
        # A hook has none of the user's credential variables, so it often cannot ask.
        if live or (network.in_terminal and error.state != OFFLINE):
            raise
        try:
            skill = _copy_of(network, reference, source)
        except SingularError:
            raise error from None
        network.note(f"{error.message}; using the copy of {source.name} on this machine")
    return enforce_gates(network, skill)


def _copy_of(network: NetworkBudget, reference: Reference, source: Source) -> Fetched:
    from singular.remote.sources.snapshots import entries_of, matching_entries, open_snapshot

    entries = matching_entries(network, source, reference)
    if not entries or (not reference.skill and len({entry.record.reference for entry in entries}) > 1):
        if reference.place and not entries_of(network, source, reference):
            raise SingularError(
                f"the copy of {source.name} holds nothing from the branch, tag or commit in {reference}",
                "write owner/repo@skill for the version that it has",
            )
        present = {entry.record.parsed.skill for entry in entries_of(network, source, reference._replace(commit=""))}
        place = f"{source.name} at that commit" if reference.commit else source.name
        raise NoSuchSkillError(reference.skill, place, sorted(present))
    return open_snapshot(network, source).fetch(entries[0])


def _from_index(network: NetworkBudget, reference: Reference, source: Source) -> Fetched:
    from singular.remote.sources.snapshots import matching_entries
    from singular.remote.sources.well_known import WellKnownIndex

    known = [entry.record for entry in matching_entries(network, source, reference)]
    wanted = (
        known[0] if known else SkillVersion(reference.short.lower(), reference.skill, "", path=reference.skill.lower())
    )
    skill = WellKnownIndex(network, source).fetch(wanted)
    if skill.record.parsed.repository != reference.repository or (known and skill.record.reference != wanted.reference):
        raise NoSuchSkillError(reference.skill, source.name, [skill.record.parsed.skill])
    return skill


def _from_github(network: NetworkBudget, reference: Reference, like: SkillVersion | None) -> Fetched:
    enforce(reference, network.gates.allowlist(reference.repository))
    network.require_network(reference.repository)
    # A name from a lock, or of an owner that a source claims, goes to the registry only once it has proved public.
    if reference.skill and not like and not claiming(network, reference):
        enforce_gates(network, Fetched(SkillVersion(reference.short.lower(), reference.skill, ""), []))
    try:
        return enforce_gates(network, _from_git(network, reference, None, like))
    except NoSuchSkillError:
        if not reference.commit and not reference.place:
            drop_candidate(network.context.environment, reference.short.lower())
        raise


def _from_git(
    network: NetworkBudget, reference: Reference, source: Source | None, like: SkillVersion | None
) -> Fetched:
    from singular.remote.sources.git_skills import GitSkills

    skills = GitSkills(network, reference, source, like.branch if like else "")
    in_place = skills.at(like.path) if like else None
    listed = in_place if in_place and in_place.id == reference.skill else skills.find(reference.skill)
    enforce(reference, network.gates.blocked(reference.repository, (listed.id, listed.name)))
    return skills.fetch(listed)


def enforce_gates(network: NetworkBudget, skill: Fetched, *, ask: bool = True) -> Fetched:
    record = skill.record
    if not record.source:
        record = with_registry_stats(network, record, ask=ask)
    repository = record.parsed.repository
    enforce(
        record.reference, network.gates.check(repository, record.names, record.source, record.installs, record.audit)
    )
    return skill._replace(record=record)
