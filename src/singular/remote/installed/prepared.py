"""Sanitizing a skill once. Its documents go to store/, and all that a later load needs of them to cache/documents/."""

from __future__ import annotations

import hashlib
import os
from typing import TYPE_CHECKING, Any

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
_SUMMARY_FORMAT = 1
_LOCK_SECONDS = 600


class Prepared:
    """A skill's documents in the store. `opening` is more of SKILL.md than a hook can pass on, or all of it."""

    def __init__(self, folder: str, summary: dict[str, Any]) -> None:
        self.folder, self.listing = folder, f"{folder}.files.txt"
        self.paths: list[str] = summary["paths"]
        self.withheld: dict[str, str] = summary["withheld"]
        self.changes: dict[str, list[str]] = summary["changes"]
        self.opening: str = summary["opening"]
        self.lines: int = summary["lines"]
        self.tag: str = summary["tag"]

    def lists(self) -> dict[str, list[str]]:
        return {
            "Documents": self.paths,
            "Withheld": [f"{path} ({why})" for path, why in self.withheld.items()],
            "Sanitized": [f"{path} ({', '.join(changes)})" for path, changes in self.changes.items()],
        }

    def whole_text(self) -> str:
        with open(os.path.join(self.folder, SKILL_FILE), "rb") as file:
            return file.read().decode("utf-8", "replace").rstrip("\n")

    def stamps(self) -> list[int]:
        """Numbers that change with any write to a document."""
        statuses = (os.lstat(f"{self.folder}/{path}") for path in self.paths)
        stamps = [number for one in statuses for number in (one.st_size, one.st_mtime_ns, one.st_ctime_ns)]
        return [*stamps, os.lstat(self.listing).st_size]  # Its times say when it was last used.


def already_prepared(environment: Environment, record: SkillVersion) -> Prepared | None:
    """The stored documents, if this sanitizer wrote them and nothing has touched them since. None is read."""
    path = _summary_path(environment, record)
    summary = read_value(path)
    try:
        prepared = Prepared(documents_folder(environment, record), summary) if summary else None
        if not prepared or prepared.stamps() != summary["stamps"]:
            return None
    except OSError:
        return None
    _mark_used(path, prepared.folder, prepared.listing)
    return prepared


def prepare(context: Context, skill: Fetched) -> Prepared:
    environment, record = context.environment, skill.record
    if prepared := already_prepared(environment, record):
        return prepared
    # Whoever comes second finds the work done. Sixteen locks are shared by all skills.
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
    summary = {
        "paths": list(documents.texts),
        "withheld": documents.withheld,
        "changes": documents.changes,
        "opening": text[: OUTPUT_LIMIT + 1],
        "lines": text.count("\n") + 1,
        "tag": WRAPPER_TAG,
    }
    prepared = Prepared(documents_folder(environment, skill.record), summary)
    listing = "".join(f"{label}: {item}\n" for label, items in prepared.lists().items() for item in items)
    keep_documents(prepared.folder, {**documents.texts, prepared.listing: listing})
    write_value(_summary_path(environment, skill.record), {**summary, "stamps": prepared.stamps()})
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
    """Note the time of use, which the clean-up goes by."""
    for path in paths:
        try:
            os.utime(path)
        except OSError:
            pass
