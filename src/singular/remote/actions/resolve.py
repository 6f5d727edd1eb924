"""Turning references and records into skills' files, past the gates. Every command and hook fetches through here.

A pin decides first, then the registered sources in their order, then GitHub.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, Callable, TypeVar

from singular.remote.budget import NetworkBudget
from singular.remote.failures import (
    OFFLINE,
    TIMED_OUT,
    MissingProgramError,
    NoSuchSkillError,
    UnavailableError,
    enforce,
)
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import first_fetched_at, stored_tree
from singular.remote.records import GITHUB, Fetched, SkillVersion
from singular.remote.sources.registered import GIT, INDEX, PACK, Source, source_named
from singular.remote.sources.registry import Registry, with_registry_stats
from singular.remote.sources.suppliers import (
    claiming,
    enforce_gates,
    exact_copy,
    fetch_from,
    has_lost_source,
    is_public,
    no_supplier,
    packed_version,
    require_unblocked,
    supplier_for,
    supplier_of,
)
from singular.system.errors import SingularError
from singular.trust.references import Reference

T = TypeVar("T")
# Of a whole repository's skills, this many are looked up on the audit endpoint that takes one skill a request.
MAX_SINGLE_AUDITS = 20
# Fetching skills together reads every SKILL.md in the repository, which is not worth it for fewer than this.
_MIN_FETCHED_TOGETHER = 3


def obtain(network: NetworkBudget, reference: Reference, *, update: bool = False, pins: Pins | None = None) -> Fetched:
    """Fetch the pinned version; or the current one, if there is no pin or with `update`. This pins nothing."""
    pins = _pins_unless_blocked(network, reference, pins)
    pinned = pins.find(reference)
    if pinned and not update:
        return restore(network, pinned, own=True)
    # Another version of a pinned skill comes from where the pin came from.
    other = pinned or pins.find(reference._replace(commit=""))
    if other and not reference.commit and not reference.place:
        return latest_or_packed(network, other)
    source = supplier_of(network, other) if other else supplier_for(network, reference)
    skill = fetch_from(network, reference, source)
    record, pinned = skill.record, pins.find(skill.record.parsed)
    if not pinned:
        rival = _installed_from_elsewhere(network, pins, record) if source and not reference.commit else None
        if rival and reference.place:
            return fetch_from(network, reference, supplier_of(network, rival), live=True)
        return latest(network, rival) if rival else skill
    # It turns out to be pinned, though it was asked for at a commit or under another spelling.
    by_commit = reference.commit or (record.commit and record.commit in reference.place)
    elsewhere = reference.place and (record.branch, record.path) != (pinned.branch, pinned.path)
    if pinned.content_hash != record.content_hash and supplier_of(network, pinned) != source:
        if elsewhere and not by_commit and record.branch != pinned.branch:
            return fetch_from(network, reference, supplier_of(network, pinned), live=True)
        return obtain(network, record.parsed._replace(commit=record.commit if by_commit else ""), update=update)
    if move := pinned.tag_move(record):
        network.note(f"{record.reference}: {move}")
    return skill if update or by_commit or elsewhere else restore(network, pinned, own=True)


def obtain_all(network: NetworkBudget, reference: Reference) -> tuple[list[str], Iterator[Fetched | SingularError]]:
    """List a repository's current skills, and fetch them on demand. The caller applies pins and per-skill gates."""
    from singular.remote.sources.git_skills import GitSkills
    from singular.remote.sources.snapshots import matching_entries, open_snapshot

    enforce(reference, network.gates.blocked(reference.repository))
    source = supplier_for(network, reference)
    if source and (source.kind != GIT or network.forbidden_by):
        entries = matching_entries(network, source, reference)
        return [entry.record.reference for entry in entries], map(open_snapshot(network, source).fetch, entries)
    git = GitSkills(network, reference, source)
    if not (offered := git.offered()):
        raise NoSuchSkillError("", str(reference), [])
    if not source:
        ids, registry = [skill.id for skill in offered], Registry(network)
        registry.catalogue_of(reference.owner)
        registry.audit_together(reference.repository, ids)
        registry.audit(reference.repository, ids[:MAX_SINGLE_AUDITS])
        registry.note_problem()

    def fetch() -> Iterator[Fetched | SingularError]:
        for _, skill in git.fetch_all(offered):
            if isinstance(skill, Fetched):
                skill = skill._replace(record=with_registry_stats(network, skill.record, ask=False))
            yield skill

    return [f"{reference.repository}@{skill.id}" for skill in offered], fetch()


def pinned_record(network: NetworkBudget, reference: Reference) -> SkillVersion | None:
    """The record that `obtain` would give with no request, past the same gates. None if a load would change a pin."""
    pins = _pins_unless_blocked(network, reference)
    pinned = pins.find(reference)
    if not pinned and not claiming(network, reference):
        enforce(reference, network.gates.allowlist(reference.repository))
    if not pinned or not _is_still_trusted(network, pinned) or pins.put(reference, pinned, move=False):
        return None
    return enforce_gates(network, Fetched(pinned, []), ask=False).record


def latest(network: NetworkBudget, record: SkillVersion) -> Fetched:
    """Fetch the version that the record's own supplier has now."""
    require_unblocked(network, record)
    return fetch_from(network, record.parsed, supplier_of(network, record), record, live=True)


def latest_or_packed(network: NetworkBudget, record: SkillVersion) -> Fetched:
    """`latest`; or, while its supplier cannot be reached from this machine, the version in a registered pack."""
    fetched_at = first_fetched_at(network.environment, record)
    try:
        skill = latest(network, record)
    except (UnavailableError, MissingProgramError) as error:
        is_cut_off = not isinstance(error, UnavailableError) or error.state in (OFFLINE, TIMED_OUT)
        if not is_cut_off or not (packed := packed_version(network, record, fetched_at)):
            raise
        network.note(f"{error.message}; using the pack {packed.record.source}")
        usual = record.packed_for or record.source or GITHUB
        return packed._replace(record=packed.record._replace(packed_for=usual, origin=record.origin))
    if (source := source_named(network.context, skill.record.source)) and source.kind == PACK:
        with suppress(SingularError):
            later = packed_version(network, skill.record, 0)
            if later and later.record.content_hash != skill.record.content_hash:
                other = f"the pack {later.record.source} has other versions of skills that came from {source.name}"
                network.note(f"{other}; to take those, first run `singular sources remove {source.name}`")
    return skill


def is_rewritten(network: NetworkBudget, record: SkillVersion) -> bool:
    """Whether its repository no longer reaches its commit, so that nobody else could restore it."""
    from singular.remote.sources.git_skills import open_skills

    source = supplier_of(network, record)
    try:
        if record.commit and (not source or source.kind == GIT):
            open_skills(network, record.parsed._replace(commit=record.commit), source)
    except SingularError as error:
        return not isinstance(error, UnavailableError)
    return False


def restore(network: NetworkBudget, record: SkillVersion, *, own: bool) -> Fetched:
    """Fetch exactly the version in `record`. Unless it is this machine's `own`, its commit must be in its source."""
    return _restore_without_git(network, record, own) or _restore_from_git(network, record)


def restore_all(
    network: NetworkBudget, records: Iterable[SkillVersion], own: Container[SkillVersion]
) -> Iterator[tuple[SkillVersion, Fetched | SingularError]]:
    """`restore` each record, giving its error in place of raising it.

    Neighbours with the same `fetch_key` are fetched in one request, and may come in another order.
    """
    for _, neighbours in groupby(records, fetch_key):
        missing: dict[SkillVersion, None] = {}
        for record in neighbours:
            if outcome := or_error(_restore_without_git, network, record, record in own):
                yield record, outcome
            else:
                missing[record] = None
        # Whatever fails here is fetched alone below, and so gets its own error.
        with suppress(SingularError):
            for record, skill in _fetch_together(network, list(missing)):
                del missing[record]
                yield record, or_error(_restore_from_git, network, record, skill)
        yield from ((record, or_error(_restore_from_git, network, record)) for record in missing)


def fetch_key(record: SkillVersion) -> tuple[str, str, str]:
    """Records with the same key are fetched together."""
    return record.parsed.repository, record.commit, record.branch


def or_error(action: Callable[..., T], *arguments: Any) -> T | SingularError:
    """Return the result of `action` or its failure, so that one skill does not stop the others."""
    try:
        return action(*arguments)
    except SingularError as error:
        return error


def _restore_without_git(network: NetworkBudget, record: SkillVersion, own: bool) -> Fetched | None:
    """Restore from the store, a source's copy or an index. None means that git may be asked."""
    require_unblocked(network, record)
    if own and _is_still_trusted(network, record) and (stored := stored_tree(network.context.environment, record)):
        return enforce_gates(network, stored, ask=network.rechecks_stats)
    sources = claiming(network, record.parsed)
    for source in sources:
        if skill := exact_copy(network, source, record):
            return enforce_gates(network, skill._replace(record=skill.record._replace(packed_for=record.packed_for)))
    for index in (source for source in sources if source.kind == INDEX and not record.commit):
        # The index may have published this version since its copy was taken.
        if _has_content_of(skill := fetch_from(network, record.parsed, index), record):
            return skill
    if not record.commit or not (_git_source(network, record) or is_public(network, record)):
        raise no_supplier(network, record)
    return None


def _restore_from_git(network: NetworkBudget, record: SkillVersion, fetched: Fetched | None = None) -> Fetched:
    at_commit, source = record.parsed._replace(commit=record.commit), _git_source(network, record)
    skill = enforce_gates(network, fetched) if fetched else fetch_from(network, at_commit, source, record)
    if not _has_content_of(skill, record):
        raise SingularError(
            f"refused {record.reference}: its content hash at {record.version} is not the one that was recorded",
            "the record was altered; `singular add --update` takes the skill afresh",
        )
    return skill


def _fetch_together(network: NetworkBudget, records: list[SkillVersion]) -> Iterator[tuple[SkillVersion, Fetched]]:
    """Of records with one `fetch_key`, fetch those whose skills are where they say. No gate is applied."""
    if len(records) < _MIN_FETCHED_TOGETHER:
        return
    from singular.remote.sources.git_skills import GitSkills

    first, source = records[0], _git_source(network, records[0])
    git = GitSkills(network, first.parsed._replace(commit=first.commit), source, first.branch)
    wanted = {(record.path, record.parsed.skill): record for record in records}
    present = [skill for skill in git.listing if (skill.path, skill.id) in wanted]
    for listed, skill in git.fetch_audited(present):
        if isinstance(skill, Fetched) and _has_content_of(skill, record := wanted[listed.path, listed.id]):
            yield record, skill


def _has_content_of(skill: Fetched, record: SkillVersion) -> bool:
    return (skill.record.content_hash, skill.record.reference) == (record.content_hash, record.reference)


def _installed_from_elsewhere(network: NetworkBudget, pins: Pins, offered: SkillVersion) -> SkillVersion | None:
    """An installed version of this skill from another supplier, which a source may not replace."""
    for record in (install.record for install in pins.installs):
        differs = record.source != offered.source and record.content_hash != offered.content_hash
        if record.reference == offered.reference and differs and not has_lost_source(network, record):
            return record
    return None


def _pins_unless_blocked(network: NetworkBudget, reference: Reference, pins: Pins | None = None) -> Pins:
    enforce(reference, network.gates.blocked(reference.repository, [reference.skill] if reference.skill else []))
    return pins or Pins(network.context)


def _is_still_trusted(network: NetworkBudget, record: SkillVersion) -> bool:
    return bool(source_named(network.context, record.source)) or is_public(network, record)


def _git_source(network: NetworkBudget, record: SkillVersion) -> Source | None:
    return next((source for source in claiming(network, record.parsed) if source.kind == GIT), None)
