"""From a reference or a record to a skill's files, through the gates. Every command and hook fetches here.

A pin decides first, then the registered sources in their order, then GitHub. What a source supplies is never
mentioned to the public registry.
"""

from __future__ import annotations

from singular.remote.budget import NetworkBudget
from singular.remote.dropped import drop_candidate
from singular.remote.failures import OFFLINE, NoSuchSkillError, RefusedError, UnavailableError, enforce
from singular.remote.installed.installs import read_installs
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import stored_tree
from singular.remote.records import Fetched, SkillVersion, github_url
from singular.remote.sources.registered import GIT, INDEX, PACK, Source, registered_sources, source_named
from singular.remote.sources.registry import with_registry_stats
from singular.system.errors import SingularError
from singular.trust.references import Reference


def obtain(network: NetworkBudget, reference: Reference, *, update: bool = False) -> Fetched:
    """The pinned version; or the current one, if there is no pin or with `update`. This pins nothing."""
    enforce(reference, network.gates.blocked(reference.repository, [reference.skill] if reference.skill else []))
    pins = Pins(network.context)
    pinned = pins.find(reference)
    if pinned and not update:
        return restore(network, pinned, own=True)
    # Another version of a pinned skill comes from where the pin came from.
    supplier = pinned or pins.find(reference._replace(commit=""))
    if supplier and not reference.commit and not reference.place:
        return latest(network, supplier)
    source = supplier_of(network, supplier) if supplier else source_for(network, reference)
    skill = fetch_from(network, reference, source)
    record, standing = skill.record, pins.find(skill.record.parsed)
    if not standing:
        # What is installed in a project is no pin, but a source may not take its place either.
        installed = (install.record for install in read_installs(network.context))
        rivals = (one for one in installed if one.reference == record.reference and _is_rival(network, one, record))
        rival = next(rivals, None) if source and not reference.commit else None
        if rival and reference.place:
            return fetch_from(network, reference, supplier_of(network, rival), live=True)
        return latest(network, rival) if rival else skill
    # It turns out to be pinned, though it was asked for at a commit or under another spelling.
    by_commit = reference.commit or (record.commit and record.commit in reference.place)
    elsewhere = reference.place and (record.branch, record.path) != (standing.branch, standing.path)
    if standing.content_hash != record.content_hash and supplier_of(network, standing) != source:
        if elsewhere and not by_commit and record.branch != standing.branch:
            return fetch_from(network, reference, supplier_of(network, standing), live=True)
        return obtain(network, record.parsed._replace(commit=record.commit if by_commit else ""), update=update)
    return skill if update or by_commit or elsewhere else restore(network, standing, own=True)


def pinned_record(network: NetworkBudget, reference: Reference) -> SkillVersion | None:
    """The record that `obtain` would give from this machine, past the same gates, if a load of it would pin nothing."""
    enforce(reference, network.gates.blocked(reference.repository, [reference.skill] if reference.skill else []))
    pins = Pins(network.context)
    pinned = pins.find(reference)
    if not pinned and not claiming(network, reference):
        enforce(reference, network.gates.allowlist(reference.repository))
    if not pinned or not _is_still_trusted(network, pinned) or pins.put(reference, pinned, move=False):
        return None
    return enforce_gates(network, Fetched(pinned, []), ask=False).record


def _is_still_trusted(network: NetworkBudget, record: SkillVersion) -> bool:
    return bool(source_named(network.context, record.source) if record.source else may_ask_github(network, record))


def _is_rival(network: NetworkBudget, installed: SkillVersion, offered: SkillVersion) -> bool:
    still_supplied = not installed.source or source_named(network.context, installed.source)
    return (
        bool(still_supplied) and installed.source != offered.source and installed.content_hash != offered.content_hash
    )


def latest(network: NetworkBudget, record: SkillVersion) -> Fetched:
    """What the record's own supplier has now."""
    enforce(record.reference, network.gates.blocked(record.parsed.repository, record.names))
    return fetch_from(network, record.parsed, supplier_of(network, record), record, live=True)


def is_rewritten(network: NetworkBudget, record: SkillVersion) -> bool:
    """Whether its repository no longer reaches its commit, so that nobody else could restore it."""
    from singular.remote.sources.git_skills import GitSkills

    source = supplier_of(network, record)
    try:
        if record.commit and (not source or source.kind == GIT):
            GitSkills(network, record.parsed._replace(commit=record.commit), source)
    except SingularError as error:
        return not isinstance(error, UnavailableError)
    return False


def restore(network: NetworkBudget, record: SkillVersion, *, own: bool) -> Fetched:
    """Exactly the version in `record`. A lock's record is not our `own`, and has to prove where it is from."""
    reference = record.parsed
    enforce(reference, network.gates.blocked(reference.repository, record.names))
    if own and _is_still_trusted(network, record) and (stored := stored_tree(network.context.environment, record)):
        return enforce_gates(network, stored, ask=network.rechecks_stats)
    sources = claiming(network, reference)
    for source in sources:
        if skill := from_snapshot(network, source, record):
            return enforce_gates(network, skill)
    for index in (source for source in sources if source.kind == INDEX and not record.commit):
        # The index may have published this version since its copy was taken.
        skill = fetch_from(network, reference, index)
        if (skill.record.content_hash, skill.record.reference) == (record.content_hash, record.reference):
            return skill
    repository = next((source for source in sources if source.kind == GIT), None)
    if not record.commit or not (repository or (not record.source and may_ask_github(network, record))):
        raise no_supplier(network, record)
    skill = fetch_from(network, reference._replace(commit=record.commit), repository, record)
    if (skill.record.content_hash, skill.record.reference) != (record.content_hash, record.reference):
        raise SingularError(
            f"refused {reference}: its content hash at {record.version} is not the one that was recorded",
            "the record was altered; `singular add --update` takes the skill afresh",
        )
    return skill


def may_ask_github(network: NetworkBudget, record: SkillVersion) -> bool:
    repository = record.parsed.repository
    return is_from_github(record) and not network.gates.allowlist(repository)


def is_from_github(record: SkillVersion) -> bool:
    return record.origin.lower().removesuffix(".git") == github_url(record.parsed.repository)


def supplier_of(network: NetworkBudget, record: SkillVersion) -> Source | None:
    """None is GitHub. Only when its own source has been removed does a record look for another."""
    if not record.source and may_ask_github(network, record):
        # A lock names no source, and its repository on GitHub may be one that the user registered as private.
        same = (one for one in claiming(network, record.parsed) if one.kind == GIT and _is_on_github(one))
        return next(same, None)
    source = source_named(network.context, record.source) or source_for(network, record.parsed)
    if not source and not may_ask_github(network, record):
        raise no_supplier(network, record)
    return source


def _is_on_github(source: Source) -> bool:
    return source.url.lower().removesuffix(".git") in (
        github_url(source.repository),
        f"git@github.com:{source.repository}",
    )


def source_for(network: NetworkBudget, reference: Reference) -> Source | None:
    """The first source that has the reference. With none, the reference has to be allowed as a public one."""
    sources = claiming(network, reference)
    if sources:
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


def claiming(network: NetworkBudget, reference: Reference) -> list[Source]:
    sources = (source for source in registered_sources(network.context) if reference.owner in source.owners)
    return [source for source in sources if source.kind != GIT or source.repository == reference.repository]


def no_supplier(network: NetworkBudget, record: SkillVersion) -> SingularError:
    if record.source and not source_named(network.context, record.source):
        gone = f"{record.reference} is pinned to content from {record.source}, a source that has been removed"
        return SingularError(gone, "add that source again, or take another one's with `load` or `add` and --update")
    if is_from_github(record) and (rejection := network.gates.allowlist(record.parsed.repository)):
        return RefusedError(record.reference, rejection)
    from singular.trust.sanitizer import sanitize_line

    origin = sanitize_line(record.origin.rpartition("@")[2], 200) or "a pack"
    reason = f"no registered source has this version, and {origin} is not allowlisted"
    return RefusedError(record.reference, ("source", reason))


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
