"""Who may supply a reference or a record: one of the registered sources, GitHub (None), or nobody."""

from __future__ import annotations

from singular.remote.budget import NetworkBudget
from singular.remote.failures import RefusedError, enforce
from singular.remote.records import SkillVersion, github_url
from singular.remote.sources.registered import GIT, PACK, Source, registered_sources, source_named
from singular.system.errors import SingularError
from singular.trust.references import Reference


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
