"""A static well-known index of skills, on a web server or in a folder."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote, urljoin

from singular.remote.budget import NetworkBudget
from singular.remote.failures import BROKEN, NOT_FOUND, RATE_LIMITED, NoSuchSkillError, UnavailableError
from singular.remote.records import Fetched, SkillVersion, record_from
from singular.remote.sources import packs
from singular.remote.sources.archives import MAX_ARCHIVE_BYTES, read_archive
from singular.remote.sources.registered import Source
from singular.remote.sources.repository_layout import parse_skill
from singular.remote.transport import web
from singular.system import quick_json
from singular.system.errors import SingularError
from singular.system.files import read_bytes
from singular.system.json_files import as_object
from singular.system.paths import is_within
from singular.trust.inspection import unwritable
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import REGULAR, SKILL_FILE, File, check_size, content_hash, skill_file, unsafe_path

INDEX_FILES = (packs.INDEX_FILE, ".well-known/skills/index.json")
MAX_DOWNLOAD_SECONDS = 30
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
# Static hosts have many answers for a missing file: S3 says 403, and Azure may say 400. Only these are temporary.
_TEMPORARY_ERRORS = {408: BROKEN, 429: RATE_LIMITED, **dict.fromkeys(range(500, 1000), BROKEN)}


class WellKnownIndex:
    """A source's index.json and its skills. A URL with a path never falls back to the index of its whole host."""

    def __init__(self, network: NetworkBudget, source: Source) -> None:
        self._network, self._source = network, source
        self._local = os.path.isabs(source.url)
        index, what = self._find_index(), f"the index at {source.url}"
        self._has_digests = "$schema" in index
        if self._has_digests and index["$schema"] != packs.SCHEMA:
            raise SingularError(f"{what} has an unknown $schema", "a newer Singular may know it")
        if "singular" in index:
            packs.require_known_version(index, what)
        self.entries = [as_object(entry) for entry in index["skills"]]
        if len(self.entries) > packs.MAX_PACK_SKILLS:
            raise SingularError(f"{what} has more skills than the limit of {packs.MAX_PACK_SKILLS:,}")
        if not self._has_digests and not all(map(_is_valid_old_entry, self.entries)):
            raise SingularError(f"{what} has a bad entry, which voids an index of the older form")

    def fetch_all(self) -> Iterator[Fetched | SingularError]:
        """Yield each skill, or the error of a bad entry. A server failure raises."""
        if not self._has_digests:
            self._network.note(f"{self._source.name}: its index is of the older form, which has no digests to check")
        for entry in self.entries:
            try:
                yield self._fetch(entry)
            except SingularError as error:
                if isinstance(error, UnavailableError) and error.state != NOT_FOUND:
                    raise
                yield error

    def fetch(self, record: SkillVersion) -> Fetched:
        """The current version of the skill that `record` was taken from."""
        for entry in self.entries:
            ours = entry.get("singular")
            if ours.get("ref") == record.reference if isinstance(ours, dict) else entry.get("name") == record.path:
                return self._fetch(entry)
        names = (str(entry.get("name")) for entry in self.entries)
        raise NoSuchSkillError(record.parsed.skill, self._source.name, sorted(filter(_NAME.fullmatch, names)))

    def _fetch(self, entry: dict[str, Any]) -> Fetched:
        name = entry.get("name")
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise SingularError(f'the entry "{sanitize_line(str(name), 80)}" has no valid name')
        files = self._verified_files(entry, name) if self._has_digests else self._listed_files(entry, name)
        if "singular" in entry:
            try:
                record = record_from(entry["singular"])
            except ValueError as error:
                raise SingularError(f"the entry {name} is bad: {error}") from None
            packs.check_record_matches(record, files, name)
        else:
            skill = parse_skill(name, (skill_file(files) or files[0]).data, name)
            reference = f"{self._source.repository}@{skill.id}"
            record = SkillVersion(reference, skill.name, content_hash(files), self._source.url, path=name)
        return Fetched(record._replace(source=self._source.name, packed_for=""), files)

    def _verified_files(self, entry: dict[str, Any], name: str) -> list[File]:
        if entry.get("type") not in ("skill-md", "archive") or not isinstance(entry.get("url"), str):
            raise SingularError(f"the entry {name} has no valid type and url")
        data = self._download(entry["url"], name)
        if str(entry.get("digest")).lower() != f"sha256:{hashlib.sha256(data).hexdigest()}":
            raise SingularError(f"the digest of {name} does not match its index", "the file or the index was altered")
        return read_archive(data, name) if entry["type"] == "archive" else [File(SKILL_FILE, REGULAR, data)]

    def _listed_files(self, entry: dict[str, Any], name: str) -> list[File]:
        files: list[File] = []
        for path in sorted(entry["files"]):
            files.append(File(path, REGULAR, self._download(quote(f"{name}/{path}"), name)))
            check_size(name, len(entry["files"]), sum(len(file.data) for file in files))
        if findings := unwritable(files):
            raise SingularError(f"{name} holds {findings[0]}")
        return files

    def _find_index(self) -> dict[str, Any]:
        base = self._source.url.rstrip("/")
        details = []
        for path in INDEX_FILES:
            try:
                data, self._location = self._get(f"{base}/{path}", self._source.url, packs.MAX_INDEX_BYTES)
                index = as_object(quick_json.loads(data))
            except ValueError:  # Some servers answer every unknown path with a page.
                continue
            except UnavailableError as error:
                # A temporary error must not swap an index with digests for an older one that has none.
                if error.state != NOT_FOUND and not isinstance(error, web.RedirectError):
                    raise
                details.append(error.detail)
                continue
            if isinstance(index.get("skills"), list):
                return index
        detail = " ".join(dict.fromkeys(details))
        next_step = "check the URL; an index has to be readable with no credentials"
        raise UnavailableError(NOT_FOUND, f"a valid {packs.INDEX_FILE} at {base}", detail, next_step)

    def _download(self, link: str, name: str) -> bytes:
        try:
            if self._local:
                location = os.path.realpath(os.path.join(os.path.dirname(self._location), unquote(link)))
                allowed = is_within(location, os.path.realpath(self._source.url))
            else:
                location = urljoin(self._location, quote(link, safe="/%:?=&+@~"))
                allowed = web.may_follow(self._location, location)
        except ValueError:
            allowed = False
        if not allowed:
            raise SingularError(f"the url of {name} leads somewhere that an index may not")
        return self._get(location, f"{name} in {self._source.name}", MAX_ARCHIVE_BYTES)[0]

    def _get(self, location: str, what: str, limit: int) -> tuple[bytes, str]:
        if self._local:
            try:
                return read_bytes(location, limit), location
            except OSError as error:
                raise UnavailableError(NOT_FOUND, what, f"({error.strerror})") from None
        answer = web.get(self._network, location, what, MAX_DOWNLOAD_SECONDS, limit)
        if answer.status != 200:
            raise UnavailableError(_TEMPORARY_ERRORS.get(answer.status, NOT_FOUND), what, f"(HTTP {answer.status})")
        return answer.body, answer.url


def _is_valid_old_entry(entry: dict[str, Any]) -> bool:
    files = entry.get("files")
    paths_are_safe = isinstance(files, list) and all(isinstance(path, str) and not unsafe_path(path) for path in files)
    return paths_are_safe and SKILL_FILE in entry["files"] and bool(_NAME.fullmatch(str(entry.get("name"))))
