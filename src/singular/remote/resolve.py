"""From a reference or a record to a skill's files, through the gates. Every command and hook fetches here.

A pin decides first, then the registered sources in their order, then GitHub. What a source supplies is never
mentioned to the public registry.
"""

from __future__ import annotations

from singular.remote.budget import NetworkBudget
from singular.remote.failures import UnavailableError, enforce
from singular.remote.fetching import enforce_gates, fetch_from, from_snapshot
from singular.remote.installed.installs import read_installs
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import stored_tree
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.registered import GIT, INDEX, source_named
from singular.remote.sources.suppliers import claiming, may_ask_github, no_supplier, source_for, supplier_of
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
