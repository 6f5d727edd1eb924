"""Reading the SKILL.md of public candidates, so that they can be ranked on it. This pins nothing."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.index_writer import MAX_RANKED_CHARS
from singular.remote.failures import NOT_FOUND, OFFLINE, PRIVATE, NoSuchSkillError, UnavailableError
from singular.remote.sources import repository_layout
from singular.remote.sources.git_skills import GitSkills
from singular.state.layout import keyed_path
from singular.system.cache import PAUSE_SECONDS, is_recent, read_value, write_value
from singular.system.errors import SingularError
from singular.trust.references import parse_reference

MAX_SECONDS_PER_REPOSITORY = 30
# With no more candidates than this in a repository, each is looked up by itself, which fetches less.
_FEW = 3


class Prefetcher:
    """Reads and caches SKILL.md files within a time limit. `problem` is the first failure that may be temporary."""

    def __init__(self, network: NetworkBudget, seconds: float) -> None:
        self._network = network
        self._deadline = min(network.deadline, time.monotonic() + seconds)
        self.problem: SingularError | None = None

    def texts(self, repository: str, skills: Sequence[str], *, recheck: bool) -> dict[str, dict[str, Any] | None]:
        """The `commit`, `names` and `text` of each skill. One that is gone is None; one not read yet is left out."""
        environment = self._network.context.environment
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
