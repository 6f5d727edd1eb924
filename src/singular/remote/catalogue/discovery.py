"""Refreshing the catalogue, for the background job and for `find`: registry results are gated, read and indexed."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from singular.config.context import Context
from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.candidates import Candidate
from singular.remote.catalogue.index_writer import MAX_RANKED_CHARS, public_index, sources_index
from singular.remote.catalogue.tech_words import MAX_WORDS_PER_PROMPT, tech_words
from singular.remote.failures import NOT_FOUND, OFFLINE, PRIVATE, NoSuchSkillError, UnavailableError
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import stored_tree
from singular.remote.records import UNKNOWN
from singular.remote.remote_index import (
    DROPPED,
    PAUSE_SECONDS,
    STATE,
    catalogue_path,
    dropped_candidates,
    settings_digest,
)
from singular.remote.sources import repository_layout
from singular.remote.sources.git_skills import GitSkills
from singular.remote.sources.registered import PACK, registered_sources
from singular.remote.sources.registry import Registry, Row
from singular.remote.sources.snapshots import snapshot_path, take_snapshot
from singular.search.index.segment import Segment
from singular.skills.frontmatter import decode
from singular.state.layout import keyed_path
from singular.system.cache import is_recent, read_value, write_value
from singular.system.errors import SingularError
from singular.system.files import remove_file
from singular.trust.names import folder_name
from singular.trust.references import exact_reference, parse_reference
from singular.trust.tree import skill_file

MAX_CANDIDATES = 3000
# The limits on search results that are kept besides the allowlisted owners' own listings.
MAX_FOUND_ROWS = 1000
FOUND_ROW_SECONDS = 30 * 86400
SOURCES_SECONDS = 90
REGISTRY_SECONDS = 150
MAX_SINGLE_AUDITS = 20
MAX_SECONDS_PER_REPOSITORY = 30
# With no more candidates than this in a repository, each is looked up by itself, which fetches less.
_FEW = 3
_OWNER = re.compile(r"[a-z0-9][a-z0-9-]{0,38}")


class Rejected(NamedTuple):
    reference: str
    gate: str
    reason: str


def run(context: Context, arguments: list[str]) -> None:
    """The background job. Each argument is a tech word to search for, or a candidate that ranked with no audit."""
    if context.settings["mode"] not in ("suggest", "auto"):
        return
    network = NetworkBudget(context, SOURCES_SECONDS, note=lambda text: context.log("warn", "source", problem=text))
    with network:
        refresh_sources(network)
    words = [word for word in arguments if tech_words(word) == [word]][:MAX_WORDS_PER_PROMPT]
    with NetworkBudget(context, REGISTRY_SECONDS) as network:
        discovery = Discovery(network, REGISTRY_SECONDS)
        discovery.audit_ranked(arguments)
        found = [reference for word in words for reference in discovery.search(word, is_tech_word=True)]
        discovery.index(MAX_SINGLE_AUDITS, found)
        # The pause between jobs is only for one that died. After this one, the state says when the next is due.
        if discovery.record_run():
            remove_file(context.environment.cache_path("jobs", "catalogue"))
    problem = discovery.registry.problem or discovery.prefetcher.problem
    skills, shared = len(discovery.candidates), [] if network.forbidden_by else words
    context.log("info", "catalogue", skills=skills, shared=shared, problem=problem and problem.message)


def refresh_sources(network: NetworkBudget) -> Segment | None:
    """Renew stale snapshots and return their index. One that fails is kept, and jobs leave it for `cacheTtlHours`."""
    sources, changed = registered_sources(network.context), False
    for source in sources:
        path = snapshot_path(network.environment, source)
        tried = keyed_path(network.environment, "texts", path)
        is_fresh = os.path.exists(path) and is_recent(os.path.getmtime(path), network.ttl_seconds)
        may_ask = not network.forbidden_by or os.path.isabs(source.url)
        waiting = not network.in_terminal and is_recent(read_value(tried).get("at", 0), network.ttl_seconds)
        if source.kind != PACK and may_ask and not waiting and not is_fresh:
            try:
                take_snapshot(network, source)
                changed = True
            except SingularError as error:
                write_value(tried, {"at": time.time()})
                network.note(f"{source.name} could not be refreshed: {error.message}")
    return sources_index(network, rebuild=changed) if sources else None


class Discovery:
    """One refresh of the public catalogue: call `search`, then `index`. `reading_seconds` bounds SKILL.md reads."""

    def __init__(self, network: NetworkBudget, reading_seconds: float) -> None:
        self._network, self._environment = network, network.environment
        self.registry = Registry(network)
        self.prefetcher = Prefetcher(network, reading_seconds)
        self.rejected: dict[str, Rejected] = {}
        self.candidates: dict[str, Candidate] = {}
        self._words: dict[str, float] = read_value(catalogue_path(self._environment, STATE)).get("words", {})
        self._found_path = keyed_path(self._environment, "registry", f"found {self._environment.test_overrides}")
        found = read_value(self._found_path).items()
        self._found = {key: entry for key, entry in found if is_recent(entry["at"], FOUND_ROW_SECONDS)}
        for entry in self._found.values():
            self._admit(Row(*entry["row"]))
        for owner in filter(_OWNER.fullmatch, network.gates.owners):
            for row in self.registry.catalogue_of(owner):
                self._admit(row)
        self._at = self.registry.oldest_answer

    def search(self, query: str, *, is_tech_word: bool) -> list[str]:
        """Search the registry, and return every reference found, including those that a gate rejects."""
        references = []
        for row in self.registry.search(query):
            references.append(self._admit(row))
            if references[-1] in self.candidates:
                self._found[references[-1]] = {"at": time.time(), "row": row}
        if is_tech_word and not self.registry.problem:
            self._words[query] = time.time()
        return references

    def index(self, single_audits: int, first: Sequence[str] = ()) -> Segment:
        """Audit and index the candidates, `first` first. At most `single_audits` get an audit request of their own."""
        urgent = set(first)
        ordered = sorted(self.candidates.values(), key=lambda one: (one.reference not in urgent, -(one.installs or 0)))
        self.candidates = {candidate.reference: candidate for candidate in ordered[:MAX_CANDIDATES]}
        for repository, group in self._by_repository().items():
            self.registry.audit_together(repository, [candidate.skill for candidate in group])
        self._apply_audits()
        ordered = sorted(self.candidates.values(), key=lambda one: (one.reference not in urgent, one.audit != UNKNOWN))
        self.audit(ordered, single_audits)
        texts = self._read_texts() if self._network.context.settings["prefetch"] else {}
        write_value(self._found_path, dict(sorted(self._found.items(), key=lambda e: -e[1]["at"])[:MAX_FOUND_ROWS]))
        return public_index(self._network, [(one, texts.get(key, "")) for key, one in sorted(self.candidates.items())])

    def audit(self, candidates: Sequence[Candidate], most: int) -> None:
        due = (one for one in candidates if self.registry.needs_single_audit(one.repository, one.skill))
        for _, candidate in zip(range(most), due):
            self.registry.audit_alone(candidate.repository, candidate.skill)
        self._apply_audits()

    def audit_ranked(self, references: Sequence[str]) -> None:
        """Audit the candidates that ranked for a prompt, and record them so that later prompts do not ask again."""
        ranked = [self.candidates[reference] for reference in references if reference in self.candidates]
        self.audit(ranked, len(ranked))
        self._words.update(dict.fromkeys([candidate.reference for candidate in ranked], time.time()))

    def record_run(self) -> bool:
        """Store when this refresh ran and what it covered. False if that could not be stored."""
        path = catalogue_path(self._environment, STATE)
        unfinished = bool(self.registry.problem or self.prefetcher.problem) and not self._network.forbidden_by
        at = time.time() if self._network.forbidden_by else self._at
        words = {word: moment for word, moment in self._words.items() if is_recent(moment, self._network.ttl_seconds)}
        state = {"settings": settings_digest(self._network.context), "words": words, "unfinished": unfinished}
        write_value(path, {**state, "at": at, "ran": time.time()})
        return read_value(path).get("at") == at

    def _admit(self, row: Row) -> str:
        reference = exact_reference(f"{row.source}@{row.skill}")
        if not reference:
            return self._reject(f"{row.source}@{row.skill}", ("grammar", "not a valid owner/repo@skill reference"))
        candidate = Candidate(reference.short.lower(), folder_name(reference.skill), row.installs)
        if rejection := candidate.rejection(self._network.gates):
            return self._reject(candidate.reference, rejection)
        self.rejected.pop(candidate.reference, None)
        self.candidates[candidate.reference] = candidate
        return candidate.reference

    def _reject(self, reference: str, rejection: tuple[str, str]) -> str:
        self.candidates.pop(reference, None)
        self.rejected[reference] = Rejected(reference, *rejection)
        return reference

    def _by_repository(self) -> dict[str, list[Candidate]]:
        groups: dict[str, list[Candidate]] = {}
        for candidate in self.candidates.values():
            groups.setdefault(candidate.repository, []).append(candidate)
        return groups

    def _apply_audits(self) -> None:
        for candidate in list(self.candidates.values()):
            candidate.audit, _ = self.registry.known_audit(candidate.repository, candidate.skill)
            if rejection := candidate.rejection(self._network.gates):
                self._reject(candidate.reference, rejection)

    def _read_texts(self) -> dict[str, str]:
        texts, groups, pins = {}, self._by_repository(), Pins(self._network.context).records
        to_recheck = {reference.partition("@")[0] for reference in dropped_candidates(self._environment)}
        for repository, group in self._network.tracked("Reading descriptions", groups.items(), len(groups)):
            read = self.prefetcher.texts(repository, [one.skill for one in group], recheck=repository in to_recheck)
            for candidate in (one for one in group if one.skill in read):
                if not (entry := read[candidate.skill]):
                    self._reject(candidate.reference, ("gone", "no longer in its repository"))
                    continue
                candidate.commit, candidate.names = entry["commit"], [candidate.skill, *entry["names"]]
                texts[candidate.reference] = entry["text"]
                # Rank the pinned version, since that is the one that a load would give.
                pinned = pins.get(candidate.reference)
                stored = stored_tree(self._environment, pinned) if pinned and not pinned.source else None
                if stored and (document := skill_file(stored.files)):
                    candidate.commit = stored.record.commit
                    texts[candidate.reference] = decode(document.data)[:MAX_RANKED_CHARS]
        if not self.prefetcher.problem:
            remove_file(catalogue_path(self._environment, DROPPED))
        return texts


class Prefetcher:
    """Caches SKILL.md files for ranking, and pins nothing. `problem` is the first failure that may be temporary."""

    def __init__(self, network: NetworkBudget, seconds: float) -> None:
        self._network = network
        self._deadline = min(network.deadline, time.monotonic() + seconds)
        self.problem: SingularError | None = None

    def texts(self, repository: str, skills: Sequence[str], *, recheck: bool) -> dict[str, dict[str, Any] | None]:
        """The `commit`, `names` and `text` of each skill. One that is gone is None; one not read yet is left out."""
        environment = self._network.environment
        path = keyed_path(environment, "texts", f"{environment.test_overrides.get('SINGULAR_GIT_BASE')} {repository}")
        entry = read_value(path)
        known: dict[str, dict[str, Any] | None] = entry.get("skills", {})
        if not recheck and is_recent(entry.get("at", 0), self._network.ttl_seconds) and set(skills) <= set(known):
            return known
        if is_recent(entry.get("failed", 0), PAUSE_SECONDS):
            self.problem = self.problem or SingularError(entry["failure"])
        elif time.monotonic() >= self._deadline or self._network.forbidden_by:
            self.problem = self.problem or SingularError("some descriptions have not been read yet")
        else:
            try:
                entry = {"at": time.time(), "skills": self._read(repository, skills, known)}
            except SingularError as error:
                self.problem = self.problem or error
                entry.update(failed=time.time(), failure=error.message)
                if isinstance(error, UnavailableError) and error.state == OFFLINE:
                    self._deadline = 0
            write_value(path, entry)
        return dict(entry.get("skills", {}))

    def _read(self, repository: str, skills: Sequence[str], known: dict[str, Any]) -> dict[str, dict[str, Any] | None]:
        seconds = min(self._deadline - time.monotonic(), MAX_SECONDS_PER_REPOSITORY)
        with NetworkBudget(self._network.context, seconds) as network:
            try:
                git = GitSkills(network, parse_reference(repository))
            except UnavailableError as error:
                if error.state not in (NOT_FOUND, PRIVATE):
                    raise
                return dict.fromkeys(skills)
            texts = {skill: known[skill] for skill in skills if (known.get(skill) or {}).get("commit") == git.commit}
            wanted = [skill for skill in skills if skill not in texts]
            for skill in wanted:
                try:
                    found = git.find(skill) if len(wanted) <= _FEW else repository_layout.choose(skill, git.listing)
                except NoSuchSkillError:
                    found = None
                texts[skill] = found and {
                    "commit": git.commit,
                    "names": [found.id, found.name, found.path.rpartition("/")[2] or found.id],
                    "text": found.text[:MAX_RANKED_CHARS],
                }
            return texts
