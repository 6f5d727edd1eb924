"""Turning references and records into skills' files, past the gates. Every command and hook fetches through here.

A pin decides first, then the registered sources in their order, then GitHub. A supplier is a registered `Source`, or
None for GitHub. What a source supplies is never mentioned to the public registry. The modules that read git, packs and
indexes are imported on use, so that a hook that loads a stored skill does not pay for them.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, Callable, TypeVar

from singular.remote.budget import NetworkBudget
from singular.remote.dropped import drop_candidate
from singular.remote.failures import OFFLINE, NoSuchSkillError, RefusedError, UnavailableError, enforce
from singular.remote.installed.installs import read_installs
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import stored_tree
from singular.remote.records import Fetched, SkillVersion, github_url
from singular.remote.sources.registered import GIT, INDEX, PACK, Source, registered_sources, source_named
from singular.remote.sources.registry import Registry, with_registry_stats
from singular.system.errors import SingularError
from singular.trust.references import Reference

T = TypeVar("T")
# Of a whole repository's skills, this many are looked up on the audit endpoint that takes one skill a request.
MAX_OWN_AUDITS = 20
# Fetching skills together reads every SKILL.md in the repository, which is not worth it for fewer than this.
_MIN_FETCHED_TOGETHER = 3


def obtain(network: NetworkBudget, reference: Reference, *, update: bool = False) -> Fetched:
    """Fetch the pinned version; or the current one, if there is no pin or with `update`. This pins nothing."""
    pins = _pins_unless_blocked(network, reference)
    pinned = pins.find(reference)
    if pinned and not update:
        return restore(network, pinned, own=True)
    # Another version of a pinned skill comes from where the pin came from.
    other = pinned or pins.find(reference._replace(commit=""))
    if other and not reference.commit and not reference.place:
        return latest(network, other)
    source = _supplier_of(network, other) if other else _supplier_for(network, reference)
    skill = _fetch_from(network, reference, source)
    record, pinned = skill.record, pins.find(skill.record.parsed)
    if not pinned:
        rival = _installed_from_elsewhere(network, record) if source and not reference.commit else None
        if rival and reference.place:
            return _fetch_from(network, reference, _supplier_of(network, rival), live=True)
        return latest(network, rival) if rival else skill
    # It turns out to be pinned, though it was asked for at a commit or under another spelling.
    by_commit = reference.commit or (record.commit and record.commit in reference.place)
    elsewhere = reference.place and (record.branch, record.path) != (pinned.branch, pinned.path)
    if pinned.content_hash != record.content_hash and _supplier_of(network, pinned) != source:
        if elsewhere and not by_commit and record.branch != pinned.branch:
            return _fetch_from(network, reference, _supplier_of(network, pinned), live=True)
        return obtain(network, record.parsed._replace(commit=record.commit if by_commit else ""), update=update)
    return skill if update or by_commit or elsewhere else restore(network, pinned, own=True)


def obtain_all(network: NetworkBudget, reference: Reference) -> tuple[list[str], Iterator[Fetched | SingularError]]:
    """List a repository's current skills, and fetch them on demand. The caller applies pins and per-skill gates."""
    from singular.remote.sources.git_skills import GitSkills
    from singular.remote.sources.snapshots import matching_entries, open_snapshot

    enforce(reference, network.gates.blocked(reference.repository))
    source = _supplier_for(network, reference)
    if source and (source.kind != GIT or network.forbidden_by):
        entries = matching_entries(network, source, reference)
        return [entry.record.reference for entry in entries], map(open_snapshot(network, source).fetch, entries)
    git = GitSkills(network, reference, source)
    if not (offered := git.offered()):
        raise NoSuchSkillError("", str(reference), [])
    if not source:
        _look_up_stats(network, reference, [skill.id for skill in offered])

    def fetch() -> Iterator[Fetched | SingularError]:
        for _, skill in git.fetch_all(offered):
            yield _with_stats(network, skill, ask=False) if isinstance(skill, Fetched) else skill

    return [f"{reference.repository}@{skill.id}" for skill in offered], fetch()


def pinned_record(network: NetworkBudget, reference: Reference) -> SkillVersion | None:
    """The record that `obtain` would give from this machine, past the same gates, if a load of it would pin nothing."""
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
    return _fetch_from(network, record.parsed, _supplier_of(network, record), record, live=True)


def is_rewritten(network: NetworkBudget, record: SkillVersion) -> bool:
    """Whether its repository no longer reaches its commit, so that nobody else could restore it."""
    from singular.remote.sources.git_skills import GitSkills

    source = _supplier_of(network, record)
    try:
        if record.commit and (not source or source.kind == GIT):
            GitSkills(network, record.parsed._replace(commit=record.commit), source)
    except SingularError as error:
        return not isinstance(error, UnavailableError)
    return False


def restore(network: NetworkBudget, record: SkillVersion, *, own: bool) -> Fetched:
    """Fetch exactly the version in `record`. A lock's record is not our `own`, and has to prove where it is from."""
    return _restore_without_git(network, record, own) or _restore_from_git(network, record)


def restore_all(
    network: NetworkBudget, records: Iterable[SkillVersion], own: Container[SkillVersion]
) -> Iterator[tuple[SkillVersion, Fetched | SingularError]]:
    """`restore` each record, giving its error in place of raising it.

    Neighbours with the same `checkout` are fetched in one request, and may come in another order.
    """
    for _, neighbours in groupby(records, checkout):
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


def checkout(record: SkillVersion) -> tuple[str, str, str]:
    """The repository, commit and branch that a version comes from."""
    return record.parsed.repository, record.commit, record.branch


def exact_version(record: SkillVersion) -> tuple[str, str, str]:
    return record.content_hash, record.reference, record.commit


def or_error(action: Callable[..., T], *arguments: Any) -> T | SingularError:
    """Call `action`, and return its result or its failure, for work on many skills that one failure must not stop."""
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
        if skill := _exact_copy(network, source, record):
            return enforce_gates(network, skill)
    for index in (source for source in sources if source.kind == INDEX and not record.commit):
        # The index may have published this version since its copy was taken.
        if _has_content_of(skill := _fetch_from(network, record.parsed, index), record):
            return skill
    if not record.commit or not (_git_source(network, record) or is_public(network, record)):
        raise _no_supplier(network, record)
    return None


def _restore_from_git(network: NetworkBudget, record: SkillVersion, fetched: Fetched | None = None) -> Fetched:
    at_commit, source = record.parsed._replace(commit=record.commit), _git_source(network, record)
    skill = enforce_gates(network, fetched) if fetched else _fetch_from(network, at_commit, source, record)
    if not _has_content_of(skill, record):
        raise SingularError(
            f"refused {record.reference}: its content hash at {record.version} is not the one that was recorded",
            "the record was altered; `singular add --update` takes the skill afresh",
        )
    return skill


def _fetch_together(network: NetworkBudget, records: list[SkillVersion]) -> Iterator[tuple[SkillVersion, Fetched]]:
    """Of records with one `checkout`, fetch those whose skills are where they say. No gate is applied."""
    if len(records) < _MIN_FETCHED_TOGETHER:
        return
    from singular.remote.sources.git_skills import GitSkills

    first, source = records[0], _git_source(network, records[0])
    git = GitSkills(network, first.parsed._replace(commit=first.commit), source, first.branch)
    wanted = {(record.path, record.parsed.skill): record for record in records}
    present = [skill for skill in git.listing if (skill.path, skill.id) in wanted]
    if not source:
        Registry(network).audit_together(first.parsed.repository, [skill.id for skill in present])
    for listed, skill in git.fetch_all(present):
        if isinstance(skill, Fetched):
            yield wanted[listed.path, listed.id], skill


def _has_content_of(skill: Fetched, record: SkillVersion) -> bool:
    return (skill.record.content_hash, skill.record.reference) == (record.content_hash, record.reference)


# Choosing a supplier


def claiming(network: NetworkBudget, reference: Reference) -> list[Source]:
    """The registered sources that may supply the reference, in their order."""
    sources = (source for source in registered_sources(network.context) if reference.owner in source.owners)
    return [source for source in sources if source.kind != GIT or source.repository == reference.repository]


def may_ask_github(network: NetworkBudget, record: SkillVersion) -> bool:
    return _is_from_github(record) and not network.gates.allowlist(record.parsed.repository)


def is_public(network: NetworkBudget, record: SkillVersion) -> bool:
    """Whether the record came from GitHub through no source, and is still allowlisted."""
    return not record.source and may_ask_github(network, record)


def _is_from_github(record: SkillVersion) -> bool:
    return record.origin.lower().removesuffix(".git") == github_url(record.parsed.repository)


def _is_still_trusted(network: NetworkBudget, record: SkillVersion) -> bool:
    return bool(source_named(network.context, record.source)) or is_public(network, record)


def has_lost_source(network: NetworkBudget, record: SkillVersion) -> bool:
    """Whether the record came through a source that is no longer registered."""
    return bool(record.source) and not source_named(network.context, record.source)


def _git_source(network: NetworkBudget, record: SkillVersion) -> Source | None:
    return next((source for source in claiming(network, record.parsed) if source.kind == GIT), None)


def _supplier_of(network: NetworkBudget, record: SkillVersion) -> Source | None:
    """A record's own supplier. It looks for another only when its source has been removed."""
    if is_public(network, record):
        # A lock names no source, and its repository on GitHub may be one that the user registered as private.
        urls = (github_url(record.parsed.repository), f"git@github.com:{record.parsed.repository}")
        repositories = (source for source in claiming(network, record.parsed) if source.kind == GIT)
        return next((source for source in repositories if source.url.lower().removesuffix(".git") in urls), None)
    source = source_named(network.context, record.source) or _supplier_for(network, record.parsed)
    if not source and not may_ask_github(network, record):
        raise _no_supplier(network, record)
    return source


def _supplier_for(network: NetworkBudget, reference: Reference) -> Source | None:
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


def _installed_from_elsewhere(network: NetworkBudget, offered: SkillVersion) -> SkillVersion | None:
    """Other content of this skill that another supplier put in a project. It is no pin, but no source replaces it."""
    for record in (install.record for install in read_installs(network.context)):
        differs = record.source != offered.source and record.content_hash != offered.content_hash
        if record.reference == offered.reference and differs and not has_lost_source(network, record):
            return record
    return None


def _no_supplier(network: NetworkBudget, record: SkillVersion) -> SingularError:
    if has_lost_source(network, record):
        gone = f"{record.reference} is pinned to content from {record.source}, a source that has been removed"
        return SingularError(gone, "add that source again, or take another one's with `load` or `add` and --update")
    if _is_from_github(record) and (rejection := network.gates.allowlist(record.parsed.repository)):
        return RefusedError(record.reference, rejection)
    from singular.trust.sanitizer import sanitize_line

    origin = sanitize_line(record.origin.rpartition("@")[2], 200) or "a pack"
    reason = f"no registered source has this version, and {origin} is not allowlisted"
    return RefusedError(record.reference, ("source", reason))


# Fetching from the chosen supplier


def _fetch_from(
    network: NetworkBudget,
    reference: Reference,
    source: Source | None,
    like: SkillVersion | None = None,
    *,
    live: bool = False,
) -> Fetched:
    """Fetch one skill, past the gates. `like` is another version of it. With `live`, a source's copy will not do."""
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


def _exact_copy(network: NetworkBudget, source: Source, record: SkillVersion) -> Fetched | None:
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
    if reference.skill and not like and not claiming(network, reference):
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
    from singular.remote.sources.git_skills import GitSkills

    skills = GitSkills(network, reference, source, like.branch if like else "")
    in_place = skills.at(like.path) if like else None
    listed = in_place if in_place and in_place.id == reference.skill else skills.find(reference.skill)
    enforce(reference, network.gates.blocked(reference.repository, (listed.id, listed.name)))
    return enforce_gates(network, skills.fetch(listed))


def _unfetched(reference: Reference) -> SkillVersion:
    return SkillVersion(reference.short.lower(), reference.skill, "")


# The gates


def enforce_gates(network: NetworkBudget, skill: Fetched, *, ask: bool = True) -> Fetched:
    """Return the skill with its registry stats, unless a gate refuses it. Without `ask`, the cached stats serve."""
    skill = _with_stats(network, skill, ask=ask)
    record, repository = skill.record, skill.record.parsed.repository
    rejection = network.gates.check(repository, record.names, record.source, record.installs, record.audit)
    enforce(record.reference, rejection)
    return skill


def require_unblocked(network: NetworkBudget, record: SkillVersion) -> None:
    enforce(record.reference, network.gates.blocked(record.parsed.repository, record.names))


def _pins_unless_blocked(network: NetworkBudget, reference: Reference) -> Pins:
    enforce(reference, network.gates.blocked(reference.repository, [reference.skill] if reference.skill else []))
    return Pins(network.context)


def _with_stats(network: NetworkBudget, skill: Fetched, *, ask: bool) -> Fetched:
    return skill if skill.record.source else skill._replace(record=with_registry_stats(network, skill.record, ask=ask))


def _look_up_stats(network: NetworkBudget, reference: Reference, skills: list[str]) -> None:
    """Fill the registry's cache for a repository's skills, in few requests."""
    registry = Registry(network)
    registry.catalogue_of(reference.owner)
    registry.audit_together(reference.repository, skills)
    for skill in skills[:MAX_OWN_AUDITS]:
        registry.audit_alone(reference.repository, skill)
    if registry.problem:
        network.note(f"{registry.problem.message}, so install counts and audits may be unknown")
