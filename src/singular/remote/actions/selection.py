"""Which installed skills a word on the command line means: a name, a glob, a reference or a repository."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from singular.remote.installed.installs import Install
from singular.remote.installed.scopes import Scope
from singular.remote.records import SkillVersion
from singular.skills.globs import name_matches
from singular.system.errors import SingularError
from singular.trust.names import folder_name, is_same_name, wide_slug
from singular.trust.references import HEAD, Reference, parse_reference, without_credentials

_GLOB = re.compile(r"[^\s/@=#]{0,100}[*?][^\s/@=#]{0,100}")


class Selector(NamedTuple):
    """A parsed word. With no `reference`, `name` is an installed skill's or a glob; with one, it is a glob or "".

    `implies_head` marks `owner/repo/path`, which names no branch although its reference has the default one.
    """

    reference: Reference | None
    name: str = ""
    implies_head: bool = False

    @property
    def is_glob(self) -> bool:
        return bool(_GLOB.fullmatch(self.name))

    def fits(self, names: Iterable[str]) -> bool:
        return not self.name or any(name_matches(self.name.lower(), name.lower()) for name in names)

    def covers(self, install: Install) -> bool:
        record, asked = install.record, self.reference
        if not asked:
            return self.fits([install.name, record.parsed.skill, record.name])
        if not record.reference.startswith(f"{asked.repository}@"):
            return False
        if asked.skill:
            return wide_slug(asked.skill) in (wide_slug(record.parsed.skill), wide_slug(record.name))
        folder = _folder(asked, record)
        return self.fits(record.names) and (not folder or f"{record.path}/".startswith(f"{folder}/"))

    def is_exactly(self, install: Install) -> bool:
        """Whether it names this one skill, not a group that holds it."""
        if not self.reference or self.name or self.reference.skill:
            return not self.is_glob and self.covers(install)
        return _folder(self.reference, install.record) == install.record.path != "" and self.covers(install)


def parse_selector(text: str) -> Selector:
    text = text.strip()
    if "/" not in text.rstrip("/"):  # A shell completes a folder's name with a slash.
        return Selector(None, text.rstrip("/") or "/")  # No name is empty, and none has a slash.
    start, _, pattern = text.rpartition("@")
    if not (start and _GLOB.fullmatch(pattern) and not (reference := parse_reference(start)).skill):
        reference, pattern = parse_reference(text), ""
    return Selector(reference, pattern, reference.place.startswith(f"{HEAD}/") and HEAD not in text)


def _folder(reference: Reference, record: SkillVersion) -> str:
    """The folder in a reference's `branch/path`. A branch may have slashes, so the record helps to tell them apart."""
    place = "" if reference.is_ref else f"{reference.place}/"
    if record.branch and place.startswith(f"{record.branch}/"):
        return place[len(record.branch) :].strip("/")
    return place.partition("/")[2].strip("/")


def installed_as(scopes: Sequence[Scope], reference: Reference) -> list[tuple[Scope, Install]]:
    """The skills that are installed or locked under exactly this id."""
    found = _in_folder(scopes, folder_name(reference.skill))
    return [(scope, one) for scope, one in found if one.record.reference == reference.short.lower()]


def _in_folder(scopes: Sequence[Scope], name: str) -> list[tuple[Scope, Install]]:
    return [(scope, scope.held(name)) for scope in scopes if name in scope.versions]


def installed_matches(scopes: Sequence[Scope], selector: Selector) -> list[tuple[Scope, Install]]:
    """The skills that are installed or locked, and that `selector` means. An exact name wins over other spellings."""
    asked = selector.reference
    if exact := installed_as(scopes, asked) if asked else _in_folder(scopes, selector.name):
        return exact
    everything = ((scope, scope.held(name)) for scope in scopes for name in scope.versions)
    return [(scope, one) for scope, one in everything if selector.covers(one)]


def to_remove(scopes: Sequence[Scope], given: str) -> list[tuple[Scope, Install]]:
    selector, shown = parse_selector(given), without_credentials(given)
    found = installed_matches(scopes, selector)
    if not found and (asked := selector.reference):
        # A skill that came from an index or a pack may have another path, or be known by its folder.
        name = asked.skill or (asked.place.rpartition("/")[2] if "/" in asked.place and not asked.is_ref else "")
        of_repository = installed_matches(scopes, Selector(asked._replace(skill="", place="")))
        found = [match for match in of_repository if any(is_same_name(name, one) for one in match[1].record.names)]
    if not found:
        is_any = any(scope.versions for scope in scopes)
        raise SingularError(
            f'"{shown}" was not installed by Singular, so it was left alone',
            "`singular list` shows what is installed"
            if is_any
            else "only what `singular add` installed can be removed",
        )
    if len({scope.name for scope, _ in found}) > 1:
        raise SingularError(f'"{shown}" means skills of your own and of this project', "give --scope")
    if len(found) > 1 and all(selector.is_exactly(install) for _, install in found):
        raise SingularError(f'"{shown}" is installed more than once', "give its folder's name")
    if lock := found[0][0].lock:
        lock.require_contained()
    return found
