"""Choosing who supplies a skill, fetching it from there, and applying the gates to it.

A supplier is a registered `Source`, or None for GitHub. The modules that read git, packs and indexes are imported on
use, so that a hook that loads a stored skill does not pay for them.
"""

from __future__ import annotations

import os

from singular.remote.budget import NetworkBudget
from singular.remote.failures import OFFLINE, NoSuchSkillError, RefusedError, UnavailableError, enforce
from singular.remote.records import GITHUB, Fetched, SkillVersion, github_url
from singular.remote.remote_index import drop_candidate
from singular.remote.sources.registered import GIT, INDEX, PACK, Source, registered_sources, source_named
from singular.remote.sources.registry import with_registry_stats
from singular.system.errors import SingularError
from singular.trust.references import Reference


def claiming(network: NetworkBudget, reference: Reference) -> list[Source]:
    """The registered sources that may supply the reference, in their order."""
    sources = (source for source in registered_sources(network.context) if reference.owner in source.owners)
    return [source for source in sources if source.kind != GIT or source.repository == reference.repository]


def is_public(network: NetworkBudget, record: SkillVersion) -> bool:
    """Whether the record came from GitHub through no source, and is still allowlisted."""
    return not record.source and _is_from_github(record) and not network.gates.allowlist(record.parsed.repository)


def _is_from_github(record: SkillVersion) -> bool:
    return record.origin.lower().removesuffix(".git") == github_url(record.parsed.repository)


def has_lost_source(network: NetworkBudget, record: SkillVersion) -> bool:
    return bool(record.source) and not source_named(network.context, record.source)


def supplier_of(network: NetworkBudget, record: SkillVersion) -> Source | None:
    """The supplier that a record came from, or another one if its source has been removed."""
    if record.packed_for:
        record = record._replace(source="" if record.packed_for == GITHUB else record.packed_for)
    if is_public(network, record):
        # A lock names no source, and its repository on GitHub may be one that the user registered as private.
        urls = (github_url(record.parsed.repository), f"git@github.com:{record.parsed.repository}")
        repositories = (source for source in claiming(network, record.parsed) if source.kind == GIT)
        return next((source for source in repositories if source.url.lower().removesuffix(".git") in urls), None)
    source = source_named(network.context, record.source) or supplier_for(network, record.parsed)
    if not source and not _is_from_github(record):
        raise no_supplier(network, record)
    return source


def supplier_for(network: NetworkBudget, reference: Reference) -> Source | None:
    """The first source that has the reference. With none, the reference has to be allowlisted."""
    if sources := claiming(network, reference):
        from singular.remote.sources.snapshots import entries_of, matching_entries

        for source in sources:
            names_it = source.kind != PACK and source.repository == reference.repository
            if names_it or matching_entries(network, source, reference):
                return source
        if network.gates.allowlist(reference.repository) or network.forbidden_by:
            for source in sources:
                if entries_of(network, source, reference._replace(commit="", place="", is_ref=False)):
                    return source
    enforce(reference, network.gates.allowlist(reference.repository))
    return None


def no_supplier(network: NetworkBudget, record: SkillVersion) -> SingularError:
    if has_lost_source(network, record):
        gone = f"{record.reference} is pinned to content from {record.source}, a source that has been removed"
        return SingularError(gone, "add that source again, or take another one's with `load` or `add` and --update")
    if _is_from_github(record) and (rejection := network.gates.allowlist(record.parsed.repository)):
        return RefusedError(record.reference, rejection)
    from singular.trust.sanitizer import sanitize_line

    origin = sanitize_line(record.origin.rpartition("@")[2], 200) or "a pack"
    reason = f"no registered source has this version, and {origin} is not allowlisted"
    return RefusedError(record.reference, ("source", reason))


def fetch_from(
    network: NetworkBudget,
    reference: Reference,
    source: Source | None,
    like: SkillVersion | None = None,
    *,
    live: bool = False,
) -> Fetched:
    """Fetch one skill and apply the gates. `like` is another version of it. `live` skips the source's snapshot."""
    if not source:
        return _from_github(network, reference, like)
    try:
        if source.kind == GIT:
            return _from_git(network, reference, source, like)
        is_live = source.kind == INDEX and reference.skill and not reference.commit and not reference.place
        skill = (_from_index if is_live else _from_copy)(network, reference, source)
    except UnavailableError as error:
        # A hook has none of the user's credential variables, so it often cannot ask.
        if live or (network.in_terminal and error.state != OFFLINE):
            raise
        try:
            skill = _from_copy(network, reference, source)
        except SingularError:
            raise error from None
        network.note(f"{error.message}; using the copy of {source.name} on this machine")
    return enforce_gates(network, skill)


def exact_version(record: SkillVersion) -> tuple[str, str, str]:
    return record.content_hash, record.reference, record.commit


def exact_copy(network: NetworkBudget, source: Source, record: SkillVersion) -> Fetched | None:
    from singular.remote.sources.snapshots import open_snapshot

    try:
        snapshot = open_snapshot(network, source)
    except SingularError:
        if source.kind == GIT:
            return None
        raise
    same = (entry for entry in snapshot.entries if entry.record.content_hash == record.content_hash)
    return next((snapshot.fetch(entry) for entry in same if exact_version(entry.record) == exact_version(record)), None)


def _from_copy(network: NetworkBudget, reference: Reference, source: Source) -> Fetched:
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
    wanted = known[0] if known else _unfetched(reference)._replace(path=reference.skill.lower())
    skill = WellKnownIndex(network, source).fetch(wanted)
    if skill.record.parsed.repository != reference.repository or (known and skill.record.reference != wanted.reference):
        raise NoSuchSkillError(reference.skill, source.name, [skill.record.parsed.skill])
    return skill


def _from_github(network: NetworkBudget, reference: Reference, like: SkillVersion | None) -> Fetched:
    enforce(reference, network.gates.allowlist(reference.repository))
    network.require_network(reference.repository)
    # A name from a lock, or of an owner that a source claims, goes to the registry only once it has proved public.
    # One with a version may have come from a lock too, by `add --update owner/repo#REF`.
    if reference.skill and not (like or reference.place or reference.commit) and not claiming(network, reference):
        enforce_gates(network, Fetched(_unfetched(reference), []))
    try:
        return _from_git(network, reference, None, like)
    except NoSuchSkillError:
        if not reference.commit and not reference.place:
            drop_candidate(network.context.environment, reference.short.lower())
        raise


def _from_git(
    network: NetworkBudget, reference: Reference, source: Source | None, like: SkillVersion | None
) -> Fetched:
    from singular.remote.sources.git_skills import open_skills

    skills = open_skills(network, reference, source, like.branch if like else "")
    in_place = skills.at(like.path) if like else None
    is_in_place = in_place and reference.skill in in_place.ids
    listed = in_place._replace(id=reference.skill) if in_place and is_in_place else skills.find(reference.skill)
    enforce(reference, network.gates.blocked(reference.repository, (listed.id, listed.name)))
    skill = skills.fetch(listed)
    if like and reference.commit and skill.record.content_hash != like.content_hash:
        # Version 1.0 pinned and packed a skill with its links as links.
        skill = skills.fetch(listed, follow_links=False)
    return enforce_gates(network, skill)


def _unfetched(reference: Reference) -> SkillVersion:
    return SkillVersion(reference.short.lower(), reference.skill, "")


def enforce_gates(network: NetworkBudget, skill: Fetched, *, ask: bool = True) -> Fetched:
    """Return the skill with its registry stats, unless a gate refuses it. Without `ask`, the cached stats serve."""
    record, repository = with_registry_stats(network, skill.record, ask=ask), skill.record.parsed.repository
    rejection = network.gates.check(repository, record.names, record.source, record.installs, record.audit)
    enforce(record.reference, rejection)
    return skill._replace(record=record)


def require_allowed(network: NetworkBudget, record: SkillVersion) -> None:
    """Refuse a skill that neither the allowlist nor a registered source stands for. Nothing is fetched."""
    if is_public(network, record._replace(source="")) or source_named(network.context, record.source):
        return
    from singular.remote.sources.snapshots import matching_entries

    sources = claiming(network, record.parsed)
    if not any(source.kind == GIT or matching_entries(network, source, record.parsed) for source in sources):
        raise no_supplier(network, record._replace(source=""))


def packed_version(network: NetworkBudget, record: SkillVersion, fetched_at: float) -> Fetched | None:
    """The skill from the pack that was registered last. One that is older than `record`, as far as shows, is not."""
    from singular.remote.sources.snapshots import matching_entries, open_snapshot, snapshot_path

    for source in (source for source in reversed(claiming(network, record.parsed)) if source.kind == PACK):
        for entry in matching_entries(network, source, record.parsed):
            if (entry.record.reference, entry.record.branch) != (record.reference, record.branch):
                continue
            imported_at = os.path.getmtime(snapshot_path(network.environment, source))
            is_older = "" < entry.record.checked < record.checked or imported_at < fetched_at
            if not is_older or entry.record.content_hash == record.content_hash:
                return enforce_gates(network, open_snapshot(network, source).fetch(entry))
    return None


def require_unblocked(network: NetworkBudget, record: SkillVersion) -> None:
    enforce(record.reference, network.gates.blocked(record.parsed.repository, record.names))
