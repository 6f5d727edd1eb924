"""From a reference or a record to a skill's files, through the gates. Every command and hook fetches here.

A pin decides first, then the registered sources in their order, then GitHub. What a source supplies is never
mentioned to the public registry.
"""

from __future__ import annotations

from singular.remote.budget import Access
from singular.remote.failures import UnavailableError, enforce
from singular.remote.fetching import fetch_from, from_snapshot, judged
from singular.remote.installed.installs import read_installs
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import stored_tree
from singular.remote.records import Fetched, Record
from singular.remote.sources.registered import GIT, INDEX, source_named
from singular.remote.sources.suppliers import claiming, may_ask_github, no_supplier, source_for, supplier_of
from singular.system.errors import SingularError
from singular.trust.references import Reference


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
    skill = fetch_from(access, reference, source)
    record, standing = skill.record, pins.find(skill.record.parsed)
    if not standing:
        # What is installed in a project is no pin, but a source may not take its place either.
        installed = (install.record for install in read_installs(access.context))
        rivals = (one for one in installed if one.reference == record.reference and _is_rival(access, one, record))
        rival = next(rivals, None) if source and not reference.commit else None
        if rival and reference.place:
            return fetch_from(access, reference, supplier_of(access, rival), live=True)
        return latest(access, rival) if rival else skill
    # It turns out to be pinned, though it was asked for at a commit or under another spelling.
    by_commit = reference.commit or (record.commit and record.commit in reference.place)
    elsewhere = reference.place and (record.branch, record.path) != (standing.branch, standing.path)
    if standing.content_hash != record.content_hash and supplier_of(access, standing) != source:
        if elsewhere and not by_commit and record.branch != standing.branch:
            return fetch_from(access, reference, supplier_of(access, standing), live=True)
        return obtain(access, record.parsed._replace(commit=record.commit if by_commit else ""), update=update)
    return skill if update or by_commit or elsewhere else restore(access, standing, own=True)


def pinned_record(access: Access, reference: Reference) -> Record | None:
    """The record that `obtain` would give from this machine, past the same gates, if a load of it would pin nothing."""
    enforce(reference, access.gates.blocked(reference.repository, [reference.skill] if reference.skill else []))
    pins = Pins(access.context)
    pinned = pins.find(reference)
    if not pinned and not claiming(access, reference):
        enforce(reference, access.gates.allowlist(reference.repository))
    if not pinned or not _is_still_trusted(access, pinned) or pins.put(reference, pinned, move=False):
        return None
    return judged(access, Fetched(pinned, []), ask=False).record


def _is_still_trusted(access: Access, record: Record) -> bool:
    return bool(source_named(access.context, record.source) if record.source else may_ask_github(access, record))


def _is_rival(access: Access, installed: Record, offered: Record) -> bool:
    still_supplied = not installed.source or source_named(access.context, installed.source)
    return (
        bool(still_supplied) and installed.source != offered.source and installed.content_hash != offered.content_hash
    )


def latest(access: Access, record: Record) -> Fetched:
    """What the record's own supplier has now."""
    enforce(record.reference, access.gates.blocked(record.parsed.repository, record.names))
    return fetch_from(access, record.parsed, supplier_of(access, record), record, live=True)


def is_rewritten(access: Access, record: Record) -> bool:
    """Whether its repository no longer reaches its commit, so that nobody else could restore it."""
    from singular.remote.sources.git_skills import GitSkills

    source = supplier_of(access, record)
    try:
        if record.commit and (not source or source.kind == GIT):
            GitSkills(access, record.parsed._replace(commit=record.commit), source)
    except SingularError as error:
        return not isinstance(error, UnavailableError)
    return False


def restore(access: Access, record: Record, *, own: bool) -> Fetched:
    """Exactly the version in `record`. A lock's record is not our `own`, and has to prove where it is from."""
    reference = record.parsed
    enforce(reference, access.gates.blocked(reference.repository, record.names))
    if own and _is_still_trusted(access, record) and (stored := stored_tree(access.context.environment, record)):
        return judged(access, stored, ask=access.rechecks_figures)
    sources = claiming(access, reference)
    for source in sources:
        if skill := from_snapshot(access, source, record):
            return judged(access, skill)
    for index in (source for source in sources if source.kind == INDEX and not record.commit):
        # The index may have published this version since its copy was taken.
        skill = fetch_from(access, reference, index)
        if (skill.record.content_hash, skill.record.reference) == (record.content_hash, record.reference):
            return skill
    repository = next((source for source in sources if source.kind == GIT), None)
    if not record.commit or not (repository or (not record.source and may_ask_github(access, record))):
        raise no_supplier(access, record)
    skill = fetch_from(access, reference._replace(commit=record.commit), repository, record)
    if (skill.record.content_hash, skill.record.reference) != (record.content_hash, record.reference):
        raise SingularError(
            f"refused {reference}: its content hash at {record.version} is not the one that was recorded",
            "the record was altered; `singular add --update` takes the skill afresh",
        )
    return skill
