"""Which installed skills a word on the command line means: a name, a glob, a reference or a repository."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from singular.remote.installed.installs import Install
from singular.remote.installed.scopes import Scope
from singular.remote.records import SkillVersion
from singular.skills.globs import name_matches
from singular.system.errors import SingularError
from singular.trust.names import folder_name, is_same_name, wide_slug
from singular.trust.references import Reference, parse_reference, without_credentials

_GLOB = re.compile(r"[^\s/@=#]{0,100}[*?][^\s/@=#]{0,100}")


class Selector(NamedTuple):
    """A parsed word. With no `reference`, `name` is an installed skill's or a glob; with one, it is a glob or ""."""

    reference: Reference | None
    name: str = ""

    @property
    def is_glob(self) -> bool:
        return bool(_GLOB.fullmatch(self.name))

    def fits(self, names: Iterable[str]) -> bool:
        return not self.name or any(name_matches(self.name.lower(), name.lower()) for name in names)

    def covers(self, install: Install) -> bool:
        record = install.record
        if not self.reference:
            return self.fits([install.name, record.parsed.skill])
        return self.fits(record.names) and lies_within(record, self.reference)

    def is_exactly(self, install: Install) -> bool:
        """Whether it names this one skill, not a group that holds it."""
        if not self.reference or self.name or self.reference.skill:
            return not self.is_glob and self.covers(install)
        return install.record.path in _folders(self.reference) and self.covers(install)


def parse_selector(text: str) -> Selector:
    text = text.strip()
    if "/" not in text:
        return Selector(None, text or "/")  # No name is empty, and none has a slash.
    start, _, pattern = text.rpartition("@")
    if start and _GLOB.fullmatch(pattern) and not (reference := parse_reference(start)).skill:
        return Selector(reference, pattern)
    return Selector(parse_reference(text))


def lies_within(record: SkillVersion, reference: Reference) -> bool:
    """Whether a skill is the one that `reference` names, or is in its repository or folder, in any version."""
    if not record.reference.startswith(f"{reference.repository}@"):
        return False
    if reference.skill:
        return wide_slug(reference.skill) in (wide_slug(record.parsed.skill), wide_slug(record.name))
    folders = _folders(reference)
    return not folders or any(f"{record.path}/".startswith(f"{folder}/") for folder in folders)


def _folders(reference: Reference) -> list[str]:
    """The folders that a URL's `branch/path` may mean, since a branch may have slashes too."""
    parts = [] if reference.is_ref else reference.place.split("/")
    return ["/".join(parts[start:]) for start in range(1, len(parts))]


def installed_matches(scopes: Sequence[Scope], selector: Selector) -> list[tuple[Scope, Install]]:
    """The skills that are installed or locked, and that `selector` means. An exact id wins over other spellings."""
    asked = selector.reference
    if asked and asked.skill:
        in_folder = ((scope, one) for scope in scopes for one in scope.versions.get(folder_name(asked.skill), [])[:1])
        if exact := [(scope, one) for scope, one in in_folder if one.record.reference == asked.short.lower()]:
            return exact
    return [(scope, one) for scope, one in _everything(scopes) if selector.covers(one)]


def _everything(scopes: Sequence[Scope]) -> Iterator[tuple[Scope, Install]]:
    return ((scope, one) for scope in scopes for one, *_ in scope.versions.values())


def to_remove(scopes: Sequence[Scope], given: str) -> list[tuple[Scope, Install]]:
    selector, shown = parse_selector(given), without_credentials(given)
    found = installed_matches(scopes, selector)
    if not found and (asked := selector.reference):
        # A skill that came from an index or a pack may have another path, or be known by its folder.
        name = asked.skill or (asked.place.rpartition("/")[2] if _folders(asked) else "")
        of_repository = installed_matches(scopes, Selector(asked._replace(skill="", place="")))
        found = [match for match in of_repository if any(is_same_name(name, one) for one in match[1].record.names)]
    if not found:
        known = ", ".join(sorted({name for scope in scopes for name in scope.versions})[:30])
        raise SingularError(
            f'"{shown}" was not installed by Singular, so it was left alone',
            f"Singular has installed: {known}" if known else "only what `singular add` installed can be removed",
        )
    if len({scope.name for scope, _ in found}) > 1:
        raise SingularError(f'"{shown}" is installed more than once: for you, and in this project', "give --scope")
    if len(found) > 1 and all(selector.is_exactly(install) for _, install in found):
        raise SingularError(f'"{shown}" is installed more than once', "give its folder's name")
    if lock := found[0][0].lock:
        lock.require_contained()
    return found
