"""Sanitizing a skill once. Its documents go to store/, and all that a later load needs of them to cache/documents/."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from singular.config.context import Context
from singular.config.environment import Environment
from singular.hosts.host import OUTPUT_LIMIT
from singular.remote.installed.sanitizer_version import versioned_key
from singular.remote.installed.store import documents_folder, keep_documents
from singular.remote.records import Fetched, SkillVersion
from singular.system.cache import read_value, write_value
from singular.system.errors import SingularError
from singular.trust.tree import SKILL_FILE, File

if TYPE_CHECKING:
    from singular.trust.sanitizer import Sanitized

DOCUMENTS_FOLDER = "documents"
# A document this large is also kept by itself, for a skill's next version and for repairing the store.
_LARGE_DOCUMENT_BYTES = 32 * 1024
_SUMMARY_FORMAT = 2
_LOCK_SECONDS = 600


class Prepared(NamedTuple):
    """A skill's documents in the store. `opening` is more of SKILL.md than a hook can pass on, or all of it."""

    folder: str
    paths: list[str]
    withheld: dict[str, str]
    changes: dict[str, list[str]]
    opening: str
    lines: int
    tag: str

    @property
    def listing(self) -> str:
        return f"{self.folder}.files.txt"

    def lists(self) -> dict[str, list[str]]:
        return {
            "Documents": self.paths,
            "Withheld": [f"{path} ({why})" for path, why in self.withheld.items()],
            "Sanitized": [f"{path} ({', '.join(changes)})" for path, changes in self.changes.items()],
        }

    def whole_text(self) -> str:
        with open(os.path.join(self.folder, SKILL_FILE), "rb") as file:
            return file.read().decode("utf-8", "replace").rstrip("\n")

    def file_stats(self) -> list[int]:
        """Numbers that change with any write to a document."""
        statuses = (os.lstat(f"{self.folder}/{path}") for path in self.paths)
        numbers = [number for one in statuses for number in (one.st_size, one.st_mtime_ns, one.st_ctime_ns)]
        return [*numbers, os.lstat(self.listing).st_size]  # Its times say when it was last used.


def already_prepared(environment: Environment, record: SkillVersion) -> Prepared | None:
    """The stored documents, if this sanitizer wrote them and nothing has touched them since. None is read."""
    path = _summary_path(environment, record)
    summary = read_value(path)
    prepared = Prepared(documents_folder(environment, record), *summary["fields"]) if summary else None
    with suppress(OSError):
        if prepared and prepared.file_stats() == summary["stats"]:
            _mark_used(path, prepared.folder, prepared.listing)
            return prepared
    return None


def prepare(context: Context, skill: Fetched) -> Prepared:
    environment, record = context.environment, skill.record
    if prepared := already_prepared(environment, record):
        return prepared
    # A second process waits, then finds the work done. Sixteen locks are shared by all skills.
    with context.lock(f"documents-{record.content_hash[0]}", wait_seconds=_LOCK_SECONDS):
        return already_prepared(environment, record) or _sanitize_and_store(environment, skill)


def _sanitize_and_store(environment: Environment, skill: Fetched) -> Prepared:
    from singular.trust.documents import readable_documents
    from singular.trust.sanitizer import WRAPPER_TAG

    try:
        documents = readable_documents(skill.files, lambda file: _sanitized_once(environment, file))
    except SingularError as error:
        raise SingularError(f"refused {skill.record.reference}: {error.message}") from None
    text = documents.texts[SKILL_FILE].rstrip("\n")
    opening, lines = text[: OUTPUT_LIMIT + 1], text.count("\n") + 1
    folder, paths = documents_folder(environment, skill.record), list(documents.texts)
    prepared = Prepared(folder, paths, documents.withheld, documents.changes, opening, lines, WRAPPER_TAG)
    listing = "".join(f"{label}: {item}\n" for label, items in prepared.lists().items() for item in items)
    keep_documents(prepared.folder, {**documents.texts, prepared.listing: listing})
    write_value(_summary_path(environment, skill.record), {"fields": prepared[1:], "stats": prepared.file_stats()})
    _mark_used(prepared.folder, prepared.listing)
    return prepared


def _sanitized_once(environment: Environment, file: File) -> Sanitized:
    from singular.trust.documents import is_skill_document, sanitized
    from singular.trust.sanitizer import Sanitized

    if len(file.data) < _LARGE_DOCUMENT_BYTES:
        return sanitized(file)
    key = versioned_key(f"document {is_skill_document(file)} {hashlib.sha256(file.data).hexdigest()}")
    path = environment.cache_path(DOCUMENTS_FOLDER, key)
    if kept := read_value(path):
        _mark_used(path)
        return Sanitized(kept["text"], kept["changes"])
    result = sanitized(file)
    write_value(path, {"text": result.text, "changes": result.changes})
    return result


def _summary_path(environment: Environment, record: SkillVersion) -> str:
    key = versioned_key(f"summary {_SUMMARY_FORMAT} {OUTPUT_LIMIT} {record.parsed.skill} {record.content_hash}")
    return environment.cache_path(DOCUMENTS_FOLDER, key)


def _mark_used(*paths: str) -> None:
    """Update the modification times, by which the clean-up tells what is still used."""
    for path in paths:
        with suppress(OSError):
            os.utime(path)
