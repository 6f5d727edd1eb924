"""The sources that the user has registered in config.json: git repositories, well-known indexes and packs."""

from __future__ import annotations

import os
import re
from typing import Any, NamedTuple

from singular.config.context import Context
from singular.remote.records import is_hash
from singular.system.errors import SingularError

GIT, INDEX, PACK = "git", "index", "pack"
MAX_SOURCES = 100

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
SCP_FORM = re.compile(r"(?:\w[\w.-]*@)?(\w[\w.-]+):(?!//|:)([\w~/][\w./~+-]*)")
_URL = re.compile(r"(https?|ssh)://(?:([^/@]*)@)?(\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::[0-9]{1,5})?(/[\w./~%+@:=-]*)?")


class Source(NamedTuple):
    """A registered source. `owners` are those that it claimed when it was added; it can never supply another's.

    `trust` is the user's consent to the settings in its skills.
    """

    name: str
    kind: str
    url: str
    owners: tuple[str, ...] = ()
    sha256: str = ""
    trust: bool = False
    # Version 1.0 called a repository `.github` by the name `github`, and its sources keep that name.
    exact_name: bool = False

    @property
    def repository(self) -> str:
        """The `owner/repo` of a git source's skills, and of an index's skills that name none themselves."""
        if self.kind != GIT:
            return f"{_segment(self.name)}/skills"
        url = _URL.fullmatch(self.url)
        path = (url[4] or "") if url else self.url if os.path.isabs(self.url) else self.url.partition(":")[2]
        parts = [part for part in re.split(r"[/\\]", path.lower()) if part not in ("", ".git", "_git")]
        owner, repo = ["", "", *parts][-2:]
        mark = repo[0] if self.exact_name and re.match(r"[._][a-z0-9]", repo) else ""
        repo = mark + re.sub(r"[^a-z0-9._-]+", "-", repo.removesuffix(".git")).lstrip("._-")[:100]
        return f"{_segment(owner) or _segment(self.name)}/{repo or 'skills'}"

    def as_json(self) -> dict[str, Any]:
        entry = {"name": self.name, "type": self.kind, "url": self.url, "owners": list(self.owners)}
        optional = {"sha256": self.sha256, "trust": self.trust, "exactName": self.exact_name}
        return {**entry, **{key: value for key, value in optional.items() if value}}


def _segment(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text).strip("-")[:100]


def url_problem(url: str) -> str:
    """Why git or urllib may not be given `url`, or "". The reason never quotes the URL, which may hold a secret."""
    if (os.path.isabs(url) and url.isprintable()) or SCP_FORM.fullmatch(url):
        return ""
    found = _URL.fullmatch(url)
    if not found:
        return "it must be an https:// or ssh:// URL with no query, user@host:path, or a path on this machine"
    scheme, user, host = found[1], found[2], found[3]
    if user is not None and (scheme != "ssh" or not re.fullmatch(r"\w[\w.-]*", user)):
        return "it holds a user name, password or token; those belong in a git credential helper"
    if scheme == "http" and not re.fullmatch(r"localhost|127(\.[0-9]{1,3}){3}|\[::1\]", host):
        return "plain http:// can be altered on the way; use https://"
    return ""


def source_from(entry: dict[str, Any]) -> Source:
    """Parse an entry of `sources` in config.json. Raises a ValueError that says what is wrong."""
    name, kind, url, owners = entry.get("name"), entry.get("type"), entry.get("url"), entry.get("owners", [])
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise ValueError('its "name" must be lower-case letters, digits, dots and hyphens')
    if kind not in (GIT, INDEX, PACK):
        raise ValueError(f'its "type" must be {GIT}, {INDEX} or {PACK}')
    if not isinstance(url, str) or (kind != PACK and url_problem(url)):
        raise ValueError(f'its "url" is not valid: {url_problem(str(url))}')
    if not isinstance(owners, list) or not all(isinstance(owner, str) for owner in owners):
        raise ValueError('its "owners" must be a list of strings')
    if kind == PACK and not is_hash(entry.get("sha256")):
        raise ValueError("a pack has to be imported with `singular sources add FILE`")
    if not isinstance(trust := entry.get("trust", False), bool):
        raise ValueError('its "trust" must be true or false')
    sha256 = entry["sha256"] if kind == PACK else ""
    source = Source(name, kind, url, tuple(owners), sha256, trust, entry.get("exactName") is True)
    return source if owners else source._replace(owners=(source.repository.partition("/")[0],))


def registered_sources(context: Context) -> list[Source]:
    """All sources, in the order in which they were added and are asked."""
    sources = []
    for number, entry in enumerate(context.settings["sources"], 1):
        try:
            sources.append(source_from(entry))
        except ValueError as error:
            where = f'{context.settings.path}: entry {number} of "sources"'
            raise SingularError(f"{where}: {error}", "correct it there, or remove it") from None
    return sources


def source_named(context: Context, name: str) -> Source | None:
    return next((source for source in registered_sources(context) if source.name == name), None) if name else None
