"""Fetching a repository's skills together, for a command that asks for them one by one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from singular.remote.budget import NetworkBudget
from singular.remote.records import Fetched
from singular.remote.sources.repository_layout import RepoSkill
from singular.system.errors import SingularError
from singular.trust.references import Reference


class _Expected(dict[str, dict[str, None]]):
    """By repository, the names of the skills that a command is going to ask for, in that order."""


def expect(network: NetworkBudget, references: Iterable[Reference]) -> None:
    """Say which skills will be asked for, so that the first fetch from a repository brings them all."""
    for reference in references:
        if reference.skill:
            network.shared(_Expected).setdefault(reference.repository, {})[reference.skill] = None


def expected_of(network: NetworkBudget, repository: str) -> dict[str, None]:
    return network.shared(_Expected).get(repository, {})


class ReadAhead:
    """The `outcomes` of fetching `skills`, to be taken in their order. Those that are passed over are dropped."""

    def __init__(
        self, skills: Sequence[RepoSkill], outcomes: Iterator[tuple[RepoSkill, Fetched | SingularError]]
    ) -> None:
        self._waiting, self._outcomes = set(skills), outcomes

    def take(self, skill: RepoSkill) -> Fetched | None:
        """None if it has to be fetched alone, which also gives it its own error."""
        with suppress(SingularError):
            for listed, outcome in self._outcomes if skill in self._waiting else ():
                self._waiting.discard(listed)
                if listed == skill:
                    return outcome if isinstance(outcome, Fetched) else None
        return None
