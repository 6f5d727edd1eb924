"""The registry's install count and audit verdict for a public skill."""

from __future__ import annotations

from singular.remote.budget import Access
from singular.remote.catalogue.remote_index import drop_candidate
from singular.remote.records import Record
from singular.remote.sources.registry import UNKNOWN, Registry, worst
from singular.trust.references import slug


def registry_ids(record: Record) -> list[str]:
    """The registry's id is usually the slug of the name, but may keep a colon, or be the folder's name."""
    ids = [record.parsed.skill, slug(record.parsed.skill), slug(record.path.rpartition("/")[2])[:100]]
    return list(dict.fromkeys(filter(None, ids)))


def with_figures(access: Access, record: Record, *, ask: bool) -> Record:
    """Without `ask`, only what is cached. What the record knew stays where the registry now says nothing."""
    registry, repository, ids = Registry(access), record.parsed.repository, registry_ids(record)
    known = [registry.audit(repository, one) for one in ids] if ask else registry.known_audits(repository, ids).values()
    audit = worst(list(known))
    counts = (registry.installs(repository, one, ask=ask and audit != "fail") for one in ids)
    installs = next((count for count in counts if count is not None), record.installs)
    if registry.problem and (audit == UNKNOWN or installs is None):
        access.note(f"{registry.problem.message}, so figures may be unknown")
    if ask and audit == "fail" and access.gates.figures(None, audit):
        drop_candidate(access.context.environment, record.reference)
    checked = max(record.checked, *(registry.date_of_audit(repository, one) for one in ids))
    return record._replace(installs=installs, audit=record.audit if audit == UNKNOWN else audit, checked=checked)
