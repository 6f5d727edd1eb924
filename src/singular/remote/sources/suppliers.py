"""Who may supply a reference or a record: one of the registered sources, GitHub (None), or nobody."""

from __future__ import annotations

from singular.remote.budget import Access
from singular.remote.failures import RefusedError, enforce
from singular.remote.records import Record, github_url
from singular.remote.sources.registered import GIT, PACK, Source, registered_sources, source_named
from singular.system.errors import SingularError
from singular.trust.references import Reference


def may_ask_github(access: Access, record: Record) -> bool:
    repository = record.parsed.repository
    return is_from_github(record) and not access.gates.allowlist(repository)


def is_from_github(record: Record) -> bool:
    return record.origin.lower().removesuffix(".git") == github_url(record.parsed.repository)


def supplier_of(access: Access, record: Record) -> Source | None:
    """None is GitHub. Only when its own source has been removed does a record look for another."""
    if not record.source and may_ask_github(access, record):
        # A lock names no source, and its repository on GitHub may be one that the user registered as private.
        same = (one for one in claiming(access, record.parsed) if one.kind == GIT and _is_on_github(one))
        return next(same, None)
    source = source_named(access.context, record.source) or source_for(access, record.parsed)
    if not source and not may_ask_github(access, record):
        raise no_supplier(access, record)
    return source


def _is_on_github(source: Source) -> bool:
    return source.url.lower().removesuffix(".git") in (
        github_url(source.repository),
        f"git@github.com:{source.repository}",
    )


def source_for(access: Access, reference: Reference) -> Source | None:
    """The first source that has the reference. With none, the reference has to be allowed as a public one."""
    sources = claiming(access, reference)
    if sources:
        from singular.remote.sources.snapshots import entries_of, matching_entries

        for source in sources:
            names_it = source.kind != PACK and source.repository == reference.repository
            if names_it or matching_entries(access, source, reference):
                return source
        if access.gates.allowlist(reference.repository) or access.forbidden_by:
            for source in sources:
                if entries_of(access, source, reference._replace(commit="", place="", is_ref=False)):
                    return source
    enforce(reference, access.gates.allowlist(reference.repository))
    return None


def claiming(access: Access, reference: Reference) -> list[Source]:
    sources = (source for source in registered_sources(access.context) if reference.owner in source.owners)
    return [source for source in sources if source.kind != GIT or source.repository == reference.repository]


def no_supplier(access: Access, record: Record) -> SingularError:
    if record.source and not source_named(access.context, record.source):
        gone = f"{record.reference} is pinned to content from {record.source}, a source that has been removed"
        return SingularError(gone, "add that source again, or take another one's with `load` or `add` and --update")
    if is_from_github(record) and (rejection := access.gates.allowlist(record.parsed.repository)):
        return RefusedError(record.reference, rejection)
    from singular.trust.sanitizer import sanitize_line

    origin = sanitize_line(record.origin.rpartition("@")[2], 200) or "a pack"
    reason = f"no registered source has this version, and {origin} is not allowlisted"
    return RefusedError(record.reference, ("source", reason))
