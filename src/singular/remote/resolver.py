"""From a reference or a record to a skill's files, through the gates. Every command and hook fetches here.

A pin decides first, then the registered sources in their order, then GitHub. What a source supplies is never
mentioned to the public registry.
"""

from __future__ import annotations

from singular.remote.access import Access
from singular.remote.failures import OFFLINE, NoSuchSkillError, RefusedError, UnavailableError, enforce
from singular.remote.figures import with_figures
from singular.remote.pins import Pins
from singular.remote.records import Fetched, Record, github_url
from singular.remote.sources import GIT, INDEX, Source, registered_sources, source_named
from singular.remote.store import stored_tree
from singular.state.errors import SingularError
from singular.trust.references import Reference
from singular.trust.sanitizer import sanitize_line


def obtain(access: Access, reference: Reference, *, update: bool = False) -> Fetched:
    """The pinned version; or the current one, if there is no pin or with `update`. This pins nothing."""
    enforce(reference, access.gates.blocked(reference.repository, [reference.skill] if reference.skill else []))
    pins = Pins(access.context)
    pinned = pins.find(reference)
    if pinned and not update:
        return restore(access, pinned, own=True)
    # Another version of a pinned skill comes from where the pin came from.
    supplier = pinned or pins.find(reference._replace(commit=""))
    if supplier and not reference.commit and not reference.place:
        return latest(access, supplier)
    source = supplier_of(access, supplier) if supplier else source_for(access, reference)
    skill = _fetch(access, reference, source)
    record, standing = skill.record, pins.find(skill.record.parsed)
    if not standing:
        return skill
    # It turns out to be pinned, though it was asked for at a commit or under another spelling.
    by_commit = reference.commit or (record.commit and record.commit in reference.place)
    elsewhere = reference.place and (record.branch, record.path) != (standing.branch, standing.path)
    if standing.content_hash != record.content_hash and supplier_of(access, standing) != source:
        return obtain(access, record.parsed._replace(commit=record.commit if by_commit else ""), update=update)
    return skill if update or by_commit or elsewhere else restore(access, standing, own=True)


def latest(access: Access, record: Record) -> Fetched:
    """What the record's own supplier has now."""
    enforce(record.reference, access.gates.blocked(record.parsed.repository, record.names))
    return _fetch(access, record.parsed, supplier_of(access, record), record, live=True)


def restore(access: Access, record: Record, *, own: bool) -> Fetched:
    """Exactly the version in `record`. A lock's record is not our `own`, and has to prove where it is from."""
    reference = record.parsed
    enforce(reference, access.gates.blocked(reference.repository, record.names))
    trusted = source_named(access.context, record.source) if record.source else may_ask_github(access, record)
    if own and trusted and (stored := stored_tree(access.context.environment, record)):
        return _judged(access, stored, ask=False)
    sources = _claiming(access, reference)
    for source in sources:
        if skill := _from_snapshot(access, source, record):
            return _judged(access, skill)
    repository = next((source for source in sources if source.kind == GIT), None)
    if not record.commit or not (repository or (not record.source and may_ask_github(access, record))):
        raise _no_supplier(access, record)
    skill = _fetch(access, reference._replace(commit=record.commit), repository, record)
    if (skill.record.content_hash, skill.record.reference) != (record.content_hash, record.reference):
        raise SingularError(
            f"refused {reference}: its content hash at {record.version} is not the one that was recorded",
            "the record was altered; `singular add --update` takes the skill afresh",
        )
    return skill


def may_ask_github(access: Access, record: Record) -> bool:
    repository = record.parsed.repository
    return is_from_github(record) and not access.gates.allowlist(repository)


def is_from_github(record: Record) -> bool:
    return record.origin.lower().removesuffix(".git") == github_url(record.parsed.repository)


def supplier_of(access: Access, record: Record) -> Source | None:
    """None is GitHub. Only when its own source has been removed does a record look for another."""
    if not record.source and may_ask_github(access, record):
        return None
    source = source_named(access.context, record.source) or source_for(access, record.parsed)
    if not source and not may_ask_github(access, record):
        raise _no_supplier(access, record)
    return source


def source_for(access: Access, reference: Reference) -> Source | None:
    """The first source that has the reference. With none, the reference has to be allowed as a public one."""
    sources = _claiming(access, reference)
    if sources:
        from singular.remote.snapshots import entries_of, matching_entries

        for source in sources:
            if source.kind == GIT or matching_entries(access, source, reference):
                return source
        if access.gates.allowlist(reference.repository) or access.forbidden_by:
            for source in sources:
                if entries_of(access, source, reference._replace(commit="", place="")):
                    return source
    enforce(reference, access.gates.allowlist(reference.repository))
    return None


def _claiming(access: Access, reference: Reference) -> list[Source]:
    sources = (source for source in registered_sources(access.context) if reference.owner in source.owners)
    return [source for source in sources if source.kind != GIT or source.repository == reference.repository]


def _no_supplier(access: Access, record: Record) -> SingularError:
    if record.source and not source_named(access.context, record.source):
        gone = f"{record.reference} is pinned to content from {record.source}, a source that has been removed"
        return SingularError(gone, "add that source again, or pass --update to take what another one has")
    if is_from_github(record) and (rejection := access.gates.allowlist(record.parsed.repository)):
        return RefusedError(record.reference, rejection)
    origin = sanitize_line(record.origin.rpartition("@")[2], 200) or "a pack"
    return SingularError(
        f"refused {record.reference}: no registered source has this version, and {origin} is not allowlisted",
        "if you trust it, register it with `singular sources add`",
    )


def _from_snapshot(access: Access, source: Source, record: Record) -> Fetched | None:
    from singular.remote.snapshots import open_snapshot

    try:
        snapshot = open_snapshot(access, source)
    except SingularError:
        if source.kind == GIT:
            return None
        raise
    wanted = (record.reference, record.commit, record.content_hash)
    same = (
        one for one in snapshot.entries if (one.record.reference, one.record.commit, one.record.content_hash) == wanted
    )
    return next(map(snapshot.fetch, same), None)


def _fetch(
    access: Access, reference: Reference, source: Source | None, like: Record | None = None, *, live: bool = False
) -> Fetched:
    """`like` is another version of the skill. With `live`, a copy of the source will not do."""
    if not source:
        return _from_github(access, reference, like)
    try:
        if source.kind == GIT:
            return _judged(access, _from_git(access, reference, source, like))
        skill = _copy_of(access, reference, source)
        if source.kind == INDEX and not reference.commit:
            from singular.remote.well_known import WellKnownIndex

            current = WellKnownIndex(access, source).fetch(skill.record)
            if current.record.reference != skill.record.reference:
                raise NoSuchSkillError(reference.skill, source.name, [current.record.parsed.skill])
            skill = current
    except UnavailableError as error:
        # A hook has none of the user's credential variables, so it often cannot ask.
        if live or (access.in_terminal and error.state != OFFLINE):
            raise
        try:
            skill = _copy_of(access, reference, source)
        except SingularError:
            raise error from None
        access.note(f"{error.message}; using the copy of {source.name} on this machine")
    return _judged(access, skill)


def _copy_of(access: Access, reference: Reference, source: Source) -> Fetched:
    from singular.remote.snapshots import entries_of, matching_entries, open_snapshot

    entries = matching_entries(access, source, reference)
    if not entries or (not reference.skill and len({entry.record.reference for entry in entries}) > 1):
        present = {entry.record.parsed.skill for entry in entries_of(access, source, reference._replace(commit=""))}
        place = f"{source.name} at that commit" if reference.commit else source.name
        raise NoSuchSkillError(reference.skill, place, sorted(present))
    return open_snapshot(access, source).fetch(entries[0])


def _from_github(access: Access, reference: Reference, like: Record | None) -> Fetched:
    enforce(reference, access.gates.allowlist(reference.repository))
    access.require_network(reference.repository)
    # A name from a lock, or of an owner that a source claims, goes to the registry only once it has proved public.
    if reference.skill and not like and not _claiming(access, reference):
        _judged(access, Fetched(Record(reference.short.lower(), reference.skill, ""), []))
    try:
        return _judged(access, _from_git(access, reference, None, like))
    except NoSuchSkillError:
        from singular.remote.catalogue import drop_candidate

        if not reference.commit:
            drop_candidate(access.context.environment, reference.short.lower())
        raise


def _from_git(access: Access, reference: Reference, source: Source | None, like: Record | None) -> Fetched:
    from singular.remote.git_skills import GitSkills

    skills = GitSkills(access, reference, source, like.branch if like else "")
    in_place = skills.at(like.path) if like else None
    listed = in_place if in_place and in_place.id == reference.skill else skills.find(reference.skill)
    enforce(reference, access.gates.blocked(reference.repository, (listed.id, listed.name)))
    return skills.fetch(listed)


def _judged(access: Access, skill: Fetched, *, ask: bool = True) -> Fetched:
    record = skill.record
    if not record.source:
        record = with_figures(access, record, ask=ask)
    repository = record.parsed.repository
    enforce(
        record.reference, access.gates.check(repository, record.names, record.source, record.installs, record.audit)
    )
    return skill._replace(record=record)
