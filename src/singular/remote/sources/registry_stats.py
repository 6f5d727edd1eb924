"""The registry's install count and audit verdict for a public skill."""

from __future__ import annotations

from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.remote_index import drop_candidate
from singular.remote.records import SkillVersion
from singular.remote.sources.registry import UNKNOWN, Registry, worst
from singular.trust.references import slug


def registry_ids(record: SkillVersion) -> list[str]:
    """The registry's id is usually the slug of the name, but may keep a colon, or be the folder's name."""
    ids = [record.parsed.skill, slug(record.parsed.skill), slug(record.path.rpartition("/")[2])[:100]]
    return list(dict.fromkeys(filter(None, ids)))


def with_registry_stats(network: NetworkBudget, record: SkillVersion, *, ask: bool) -> SkillVersion:
    """Without `ask`, only what is cached. What the record knew stays where the registry now says nothing."""
    registry, repository, ids = Registry(network), record.parsed.repository, registry_ids(record)
    known = [registry.audit(repository, one) for one in ids] if ask else registry.known_audits(repository, ids).values()
    audit = worst(list(known))
    counts = (registry.installs(repository, one, ask=ask and audit != "fail") for one in ids)
    installs = next((count for count in counts if count is not None), record.installs)
    if registry.problem and (audit == UNKNOWN or installs is None):
        network.note(f"{registry.problem.message}, so figures may be unknown")
    if ask and audit == "fail" and network.gates.registry_stats(None, audit):
        drop_candidate(network.context.environment, record.reference)
    checked = max(record.checked, *(registry.date_of_audit(repository, one) for one in ids))
    return record._replace(installs=installs, audit=record.audit if audit == UNKNOWN else audit, checked=checked)
