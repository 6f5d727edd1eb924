"""The skills.sh client. Answers are untrusted and cached; a stale one is used while the registry is unreachable."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

from singular.remote.budget import NetworkBudget
from singular.remote.failures import BROKEN, OFFLINE, RATE_LIMITED, TIMED_OUT, UnavailableError
from singular.remote.records import UNKNOWN, VERDICTS, SkillVersion
from singular.remote.remote_index import PAUSE_SECONDS, drop_candidate
from singular.state.layout import keyed_path
from singular.system import quick_json
from singular.system.cache import is_recent, read_value, write_value
from singular.system.text import one_line
from singular.trust.names import is_skill_id, slug

REGISTRY = "skills.sh"
MAX_ROWS = 200
MAX_ANSWER_BYTES = 2 * 1024 * 1024
MAX_COOLDOWN_SECONDS = 3600
AUDITS_PER_REQUEST = 50

_BASE, _AUDIT_BASE = "https://skills.sh", "https://www.skills.sh"
_ANY_SKILL = "skill"
_FEW_LOOKUPS = 4
_RISKS = {"none": "pass", "safe": "pass", "low": "pass", "medium": "warn", "high": "warn", "critical": "fail"}


class Row(NamedTuple):
    """One search result. `source` and `skill` have passed no gate yet."""

    source: str
    skill: str
    installs: int | None


class _SharedState:
    """What the `Registry` objects of one command share."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Any]] = {}
        self.looked_up: set[str] = set()
        # The install counts that searches for other skills have brought along, by reference.
        self.counts: dict[str, int | None] = {}
        # Set once the registry has failed to answer, so that a command waits for it only once.
        self.failure: UnavailableError | None = None


def _worst(verdicts: Sequence[str]) -> str:
    return max((verdict for verdict in verdicts if verdict in VERDICTS), key=VERDICTS.index, default=UNKNOWN)


class Registry:
    """Searches and audit look-ups. A failed request does not raise: `problem` holds the first failure."""

    def __init__(self, network: NetworkBudget) -> None:
        self._network, self._shared = network, network.shared(_SharedState)
        self._test_override = network.context.environment.test_overrides.get("SINGULAR_REGISTRY_BASE", "")
        self.problem: UnavailableError | None = None
        # The time of the oldest search result that was used.
        self.oldest_answer = time.time()

    def search(self, query: str, owner: str = "", *, ask: bool = True) -> list[Row]:
        parameters = {"q": query, "limit": str(MAX_ROWS), **({"owner": owner} if owner else {})}
        key = f"search {owner} {query}"
        entry = self._read(key)
        if ask and not self._is_fresh(entry):
            rows = self._ask(key, _BASE, "/api/search", parameters, _rows)
            entry = entry if rows is None else self._write(key, rows=rows)
        self.oldest_answer = min(self.oldest_answer, entry.get("at", self.oldest_answer))
        return [Row(*row) for row in entry.get("rows", [])]

    def catalogue_of(self, owner: str) -> list[Row]:
        return self.search(_ANY_SKILL, owner)

    def installs(self, repository: str, skill: str, *, ask: bool = True) -> int | None:
        owner, reference = repository.partition("/")[0], f"{repository}@{skill}"
        self._shared.looked_up.add(reference)
        count = self._shared.counts.get(reference)
        # Searches are limited to about 30 a minute, so for many skills the owner's and the repository's come first.
        for_many = ask and len(self._shared.looked_up) > _FEW_LOOKUPS
        for query, asks in ((_ANY_SKILL, for_many), (repository.partition("/")[2], for_many), (skill, ask)):
            if count is None and len(query) > 1:
                found = _counts(self.search(query, owner, ask=asks))
                count = found.get(reference)
                if asks and not self.problem:  # Otherwise the answer may be stale.
                    self._shared.counts.update(found)
        return count

    def audit(self, repository: str, skills: Sequence[str]) -> None:
        """Ask both audit endpoints, since either may be closed or a day behind. Two requests run at a time."""
        import threading

        due = [skill for skill in skills if self.needs_single_audit(repository, skill)]

        def ask(alone: list[str], together: Sequence[str] = ()) -> None:
            self.audit_together(repository, together)
            for skill in alone:
                self.audit_alone(repository, skill)

        if due:
            second = threading.Thread(target=ask, args=(due[1::2], skills), daemon=True)
            second.start()
            ask(due[::2])
            second.join()
        else:
            self.audit_together(repository, skills)

    def needs_single_audit(self, repository: str, skill: str) -> bool:
        return not self._is_fresh(self._read(f"audit {repository}/{skill}"))

    def audit_alone(self, repository: str, skill: str) -> None:
        """Update the cache from the audit endpoint that takes one skill a request."""
        key, path = f"audit {repository}/{skill}", f"/api/v1/skills/audit/{repository}/{skill}"
        entry = self._read(key)
        if not self._is_fresh(entry) and (verdict := self._ask(key, _BASE, path, {}, _verdict, UNKNOWN)):
            # An endpoint that has stopped answering does not cancel a failed audit.
            self._write(key, verdict="fail" if (verdict, entry.get("verdict")) == (UNKNOWN, "fail") else verdict)

    def audit_together(self, repository: str, skills: Sequence[str]) -> None:
        """Update the cache from the audit endpoint that takes many skills a request."""
        key = f"audits {repository}"
        known = self._read(key).get("skills", {})
        wanted = [skill for skill in skills if not self._is_fresh(known.get(skill, {}))]
        for first in range(0, len(wanted), AUDITS_PER_REQUEST):
            batch = wanted[first : first + AUDITS_PER_REQUEST]
            parameters = {"source": repository, "skills": ",".join(batch)}
            earlier = self.problem
            verdicts = self._ask(key, _AUDIT_BASE, "/tele/audit", parameters, _verdicts, {})
            if verdicts is None:
                # This endpoint is only a fallback, so its being broken makes no other answer stale.
                if self.problem and self.problem.state == BROKEN:
                    self.problem = earlier
                break
            known.update({skill: {"at": time.time(), "verdict": verdicts.get(skill, UNKNOWN)} for skill in batch})
            self._write(key, skills=known)

    def known_audit(self, repository: str, skill: str) -> tuple[str, float]:
        """The worse cached verdict of the two endpoints, and when either last answered (0 if neither has)."""
        batched = self._read(f"audits {repository}").get("skills", {}).get(skill, {})
        single = self._read(f"audit {repository}/{skill}")
        verdict = _worst([batched.get("verdict", UNKNOWN), single.get("verdict", UNKNOWN)])
        return verdict, max(batched.get("at", 0), single.get("at", 0))

    def note_problem(self) -> None:
        if self.problem:
            self._network.note(f"{self.problem.message}, so install counts and audits may be unknown")

    def files_read(self) -> list[str]:
        """The cache files that this command has looked for."""
        return [self._path(key) for key in self._shared.entries]

    def cooldown(self) -> UnavailableError | None:
        entry = self._read("cooldown")
        if not entry or not is_recent(entry["at"], entry["seconds"]):
            return None
        until = time.strftime("%H:%M", time.localtime(entry["at"] + entry["seconds"]))
        return UnavailableError(RATE_LIMITED, REGISTRY, f"until {until}")

    def _ask(
        self, key: str, base: str, path: str, query: dict[str, str], parse: Callable[[Any], Any], if_absent: Any = None
    ) -> Any:
        """The parsed answer, `if_absent` for 401 and 404, or None after a failure."""
        settings = self._network.context.settings
        # A failure is remembered with the settings that could fix it, so that a change of one retries at once.
        key = f"failure {key} {settings['caBundle']} {settings['remoteTimeoutMs']}"
        try:
            self._network.require_network(REGISTRY)
            remembered = self._read(key)
            if earlier_failure := self.cooldown() or self._shared.failure:
                raise earlier_failure
            if remembered and is_recent(remembered["at"], PAUSE_SECONDS):
                next_step = f"it is asked again {PAUSE_SECONDS // 60} minutes after that failure"
                raise UnavailableError(remembered["state"], REGISTRY, remembered["detail"], next_step)
            return self._request(key, f"{self._test_override or base}{path}", query, parse, if_absent)
        except UnavailableError as error:
            self.problem = self.problem or error
            if error.state in (OFFLINE, TIMED_OUT):
                self._shared.failure = error
            return None

    def _request(self, key: str, url: str, query: dict[str, str], parse: Callable[[Any], Any], if_absent: Any) -> Any:
        """Make the request, and remember a failure under `key`."""
        from urllib.parse import quote, urlencode

        from singular.remote.transport import web

        # Half of a hook's time at most, so that a slow registry leaves git its share.
        left = self._network.time_for(REGISTRY, float("inf"))
        seconds = min(self._network.context.settings["remoteTimeoutMs"] / 1000, left / 2)
        url = quote(url, safe="/:[]%") + (f"?{urlencode(query, safe='/,')}" if query else "")
        follows = web.may_follow if self._test_override else _within_registry
        try:
            answer = web.get(self._network, url, REGISTRY, seconds, MAX_ANSWER_BYTES, follows)
            if answer.status == 429:
                asked = answer.headers.get("Retry-After", "").strip()[:9]
                pause = max(int(asked) if asked.isdecimal() else 0, PAUSE_SECONDS)
                self._write("cooldown", seconds=min(pause, MAX_COOLDOWN_SECONDS))
                raise self.cooldown() or UnavailableError(RATE_LIMITED, REGISTRY)
            if answer.status in (401, 404) and if_absent is not None:
                return if_absent
            if answer.status != 200:
                raise UnavailableError(BROKEN, REGISTRY, f"(HTTP {answer.status})")
            try:
                return parse(quick_json.loads(answer.body))
            except (ValueError, TypeError, KeyError, AttributeError):
                raise UnavailableError(BROKEN, REGISTRY, "(not the JSON that was expected)") from None
        except UnavailableError as error:
            self._network.context.log("warn", "registry request failed", state=error.state)
            if error.state != RATE_LIMITED:
                self._write(key, state=error.state, detail=error.detail)
            raise

    def _is_fresh(self, entry: dict[str, Any]) -> bool:
        return is_recent(entry.get("at", 0), self._network.ttl_seconds)

    def _read(self, key: str) -> dict[str, Any]:
        """A cache entry, read once a command. The cooldown is always reread, as another process may start one."""
        entries = self._shared.entries
        if key not in entries or key == "cooldown":
            entries[key] = read_value(self._path(key)) or entries.get(key, {})
        return entries[key]

    def _write(self, key: str, **value: Any) -> dict[str, Any]:
        value["at"] = time.time()
        write_value(self._path(key), value)
        self._shared.entries[key] = value
        return value

    def _path(self, key: str) -> str:
        return keyed_path(self._network.context.environment, "registry", f"{self._test_override} {key}")


def with_registry_stats(network: NetworkBudget, record: SkillVersion, *, ask: bool) -> SkillVersion:
    """`record` with its install count and audit updated, where known. Without `ask`, only the cache is used."""
    if record.source:
        return record  # What a source supplies is never mentioned to the registry.
    registry, repository, skill = Registry(network), record.parsed.repository, record.parsed.skill
    # The registry's id is usually the slug of the name, but may keep a colon, or be the folder's name.
    ids = list(dict.fromkeys(filter(None, [skill, slug(skill), slug(record.path.rpartition("/")[2])[:100]])))
    if ask:
        registry.audit(repository, ids)
    verdicts, moments = zip(*(registry.known_audit(repository, one) for one in ids))
    audit = _worst(verdicts)
    counts = (registry.installs(repository, one, ask=ask and audit != "fail") for one in ids)
    installs = next((count for count in counts if count is not None), record.installs)
    if audit == UNKNOWN or installs is None:
        registry.note_problem()
    if ask and audit == "fail" and network.gates.registry_stats(None, audit):
        drop_candidate(network.context.environment, record.reference)
    checked = max(record.checked, time.strftime("%Y-%m-%d", time.gmtime(max(moments))) if any(moments) else "")
    return record._replace(installs=installs, audit=record.audit if audit == UNKNOWN else audit, checked=checked)


def _within_registry(start: str, url: str) -> bool:
    return url.startswith((f"{_BASE}/", f"{_AUDIT_BASE}/"))


def _rows(answer: Any) -> list[Row]:
    rows = []
    for row in answer["skills"][:MAX_ROWS]:
        if isinstance(row, dict) and isinstance(row.get("source"), str) and isinstance(row.get("skillId"), str):
            installs = row.get("installs")
            known = type(installs) is int and 0 <= installs < 10**12
            rows.append(Row(_sanitized(row["source"]), _sanitized(row["skillId"]), installs if known else None))
    return rows


def _counts(rows: list[Row]) -> dict[str, int | None]:
    return {f"{row.source}@{row.skill}".lower(): row.installs for row in reversed(rows)}


def _sanitized(text: str) -> str:
    """Make text safe to show, without turning an invalid reference into a valid one."""
    return text if is_skill_id(text) else one_line(re.sub(r"[^\w./:-]", "?", text[:300], flags=re.A), 210)


def _verdict(answer: Any) -> str:
    audits = [audit for audit in answer["audits"] if isinstance(audit, dict)]
    critical = any(str(audit.get("riskLevel")).upper() == "CRITICAL" for audit in audits)
    return "fail" if critical else _worst([str(audit.get("status")).lower() for audit in audits])


def _verdicts(answer: Any) -> dict[str, str]:
    return {
        skill.lower(): _worst(
            [_RISKS.get(str(audit.get("risk")).lower(), UNKNOWN) for audit in audits.values() if type(audit) is dict]
        )
        for skill, audits in answer.items()
        if isinstance(audits, dict)
    }
