"""`find`: the catalogue, brought up to date and ranked against a query that the user typed."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from singular.library.library import Library
from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.candidates import Candidate, Chooser, name_overlap
from singular.remote.catalogue.discovery import Discovery, Rejected, refresh_sources
from singular.remote.catalogue.tech_words import MAX_WORDS_PER_PROMPT, tech_words
from singular.remote.installed.pins import versions_in_use
from singular.remote.sources.registered import registered_sources
from singular.remote.sources.snapshots import snapshot_path
from singular.search.index.segment import Segment
from singular.search.rank.ranking import Match
from singular.search.text.terms import stems
from singular.system.errors import SingularError
from singular.trust.names import folder_name
from singular.trust.references import exact_reference

MAX_QUERY_WORDS = 12
READING_SECONDS = 20
MAX_SINGLE_AUDITS = 6
# A match that scores this far below the best has only a stray word in common with the query.
_MAX_SCORE_GAP = 10


class FindResult(NamedTuple):
    """The result of a search. `problem` is why the registry's part may be stale; `sent` is the query that it got."""

    matches: list[Match[Candidate]]
    rejected: list[Rejected]
    problem: SingularError | None
    sent: str


def search(network: NetworkBudget, library: Library, query: str, limit: int) -> FindResult:
    private = refresh_sources(network)
    discovery = Discovery(network, READING_SECONDS)
    words = tech_words(query)[:MAX_WORDS_PER_PROMPT]
    sent = " ".join(_public_words(network, query, private, discovery))
    found = [reference for word in words for reference in discovery.search(word, is_tech_word=True)]
    if len(sent) > 1 and sent not in words:
        found += discovery.search(sent, is_tech_word=False)
    named = [reference for reference, one in discovery.candidates.items() if name_overlap(query, one.skill)]

    def choose() -> tuple[Chooser, list[Match[Candidate]]]:
        segments = [*([private] if private else []), discovery.index(0, named or found)]
        chooser = Chooser(network.context, library, segments, unasked=False)
        matches = chooser.by_popularity(chooser.rank(query, limit).matches)
        return chooser, [match for match in matches if match.score >= matches[0].score - _MAX_SCORE_GAP]

    # The second round shows the verdicts that were fetched for the first one's results.
    discovery.audit([match.item for match in choose()[1] if not match.item.source], MAX_SINGLE_AUDITS)
    chooser, matches = choose()
    discovery.record_run()
    if discovery.prefetcher.problem and not discovery.registry.problem:
        network.note(f"{discovery.prefetcher.problem.message}; some skills were ranked by name alone")
    listed = {(match.item.reference, match.item.source) for match in matches}
    candidates = [*_candidates_in(private), *discovery.candidates.values()]
    unlisted = [one for one in candidates if (one.reference, one.source) not in listed]
    rejected = _rejected(chooser, discovery, unlisted, query, set(found))
    return FindResult(matches, rejected, discovery.registry.problem, "" if network.forbidden_by else sent)


def _candidates_in(segment: Segment | None) -> list[Candidate]:
    return [Candidate.unpacked(record) for record in segment.records()] if segment else []


def _public_words(network: NetworkBudget, query: str, private: Segment | None, discovery: Discovery) -> list[str]:
    """The query's keywords, less any that a private source uses and that are not known to be public."""
    words = [word for word in dict.fromkeys(re.findall(r"\w+", query.lower())) if stems(word)][:MAX_QUERY_WORDS]
    context, sources = network.context, registered_sources(network.context)
    if not all(os.path.exists(snapshot_path(context.environment, source)) for source in sources):
        # With no copy of a source, any word may be one of its own.
        return [word for word in words if tech_words(word) == [word]]
    names = [f"{source.name} {source.url} {' '.join(source.owners)}" for source in sources]
    names += [f"{one.reference} {one.description}" for one in _candidates_in(private)]
    # These may be newer than the copy, or hidden by their author.
    names += [f"{record.reference} {' '.join(record.names)}" for record in versions_in_use(context) if record.source]
    secret, public = set(stems(" ".join(names))), set(stems(" ".join(discovery.candidates)))

    def is_private(word: str) -> bool:
        return any(stem in secret or (private and private.postings(stem)) for stem in set(stems(word)) - public)

    return [word for word in words if tech_words(word) == [word] or not is_private(word)]


def _rejected(
    chooser: Chooser, discovery: Discovery, unlisted: list[Candidate], query: str, found: set[str]
) -> list[Rejected]:
    """Every candidate that a gate stopped, and those that the registry gave for this query but do not match it."""
    rejected = []
    for entry in discovery.rejected.values():
        reference = exact_reference(entry.reference)
        original = reference and entry.gate == "allowlist" and chooser.original(folder_name(reference.skill))
        rejected.append(entry._replace(reason=f"{entry.reason}; fork of {original.reference}") if original else entry)
    for one in unlisted:
        if rejection := chooser.rejection(one):
            rejected.append(Rejected(one.reference, *rejection))
        elif one.reference in found and not name_overlap(query, one.skill):
            rejected.append(Rejected(one.reference, "relevance", "it does not match the query"))

    def is_unrelated(entry: Rejected) -> bool:
        return entry.reference not in found and not name_overlap(query, entry.reference.partition("@")[2])

    return sorted(rejected, key=lambda entry: (is_unrelated(entry), entry.gate, entry.reference))
