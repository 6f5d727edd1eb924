"""Writing a pack: a zip that is a well-known index when unzipped, and the same bytes for the same skills.

.well-known/agent-skills/index.json          the index; each entry's "singular" key is its record
.well-known/agent-skills/NAME-HASH.tar.gz    one skill
licenses/HASH.txt                            the licence file of a skill's repository
SHA256SUMS                                   of all the above; the zip's comment holds that of the zip
"""

from __future__ import annotations

import hashlib
import json
import shutil
import tempfile
import zipfile
from typing import IO, Any

from singular.remote.budget import NetworkBudget
from singular.remote.records import Fetched
from singular.remote.sources.archives import write_archive
from singular.skills.frontmatter import decode, split_frontmatter
from singular.system.errors import SingularError
from singular.trust.inspection import unwritable
from singular.trust.references import slug
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import MAX_DOCUMENT_BYTES, REGULAR, skill_file

PACK_VERSION = 1
SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
INDEX_FOLDER = ".well-known/agent-skills/"
INDEX_FILE = INDEX_FOLDER + "index.json"
SUMS_FILE = "SHA256SUMS"
SEAL = b"singular pack sha256:"
SEAL_BYTES = len(SEAL) + 64
MAX_PACK_SKILLS = 10_000
MAX_PACK_BYTES = 1024 * 1024 * 1024


def hash_of_stream(stream: IO[bytes], length: int) -> str:
    stream.seek(0)
    digest = hashlib.sha256()
    while length > 0 and (block := stream.read(min(length, 1 << 20))):
        digest.update(block)
        length -= len(block)
    return digest.hexdigest()


class PackWriter:
    """Skills wait in a nameless file, so that memory does not grow with them and their order does not matter."""

    def __init__(self, network: NetworkBudget) -> None:
        self._folder = network.context.environment.temporary_root()
        self._spool = network.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        self._members: dict[str, tuple[int, int]] = {}
        self._sums: dict[str, str] = {}
        self._entries: dict[tuple[str, str, str], dict[str, Any]] = {}

    @property
    def records(self) -> list[dict[str, Any]]:
        return [entry["singular"] for entry in self._sorted_entries()]

    def add(self, skill: Fetched) -> None:
        """Of two versions of one skill, the one added first is what its plain reference gives."""
        record, document = skill.record, skill_file(skill.files)
        key = (record.reference, record.commit, record.content_hash)
        if key in self._entries:
            return
        if findings := unwritable(skill.files):
            raise SingularError(f"{record.reference} cannot be packed: {findings[0]}")
        if not document or len(document.data) > MAX_DOCUMENT_BYTES:
            raise SingularError(f"{record.reference} has no SKILL.md within the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
        fields = split_frontmatter(decode(document.data)).fields
        name = slug(record.parsed.skill)[:56].rstrip("-")
        archive = write_archive(skill.files)
        url = f"{name}-{hashlib.sha256(archive).hexdigest()[:16]}.tar.gz"
        details = {**record.identity(), **record.registry_stats(), "license": _line(fields.get("license"))}
        if skill.notice:
            details["licenseFile"] = f"licenses/{hashlib.sha256(skill.notice).hexdigest()[:16]}.txt"
            self._keep(details["licenseFile"], skill.notice)
        self._entries[key] = {
            "name": name,
            "description": _line(fields.get("description")) or name,
            "type": "archive",
            "url": url,
            "digest": f"sha256:{self._keep(INDEX_FOLDER + url, archive)}",
            "singular": details,
        }

    def write(self, stream: IO[bytes]) -> str:
        """Returns the SHA-256 of what was written."""
        index = {"$schema": SCHEMA, "singular": {"version": PACK_VERSION}, "skills": self._named_apart()}
        self._keep(INDEX_FILE, (json.dumps(index, indent=1, sort_keys=True) + "\n").encode())
        self._keep(SUMS_FILE, "".join(f"{value}  {name}\n" for name, value in sorted(self._sums.items())).encode())
        if len(self._entries) > MAX_PACK_SKILLS or self._spool.tell() > MAX_PACK_BYTES - 400 * len(self._members):
            limits = f"{MAX_PACK_SKILLS:,} skills or {MAX_PACK_BYTES >> 20:,} MB"
            raise SingularError(f"that is more than one pack's limit of {limits}", "make several packs")
        with tempfile.TemporaryFile(dir=self._folder) as draft:
            self._zip_into(draft)
            unsealed = draft.seek(-SEAL_BYTES, 2)
            draft.write(SEAL + hash_of_stream(draft, unsealed).encode())
            draft.seek(0)
            shutil.copyfileobj(draft, stream)
            return hash_of_stream(draft, unsealed + SEAL_BYTES)

    def _zip_into(self, stream: IO[bytes]) -> None:
        with zipfile.ZipFile(stream, "w") as pack:
            for name, (offset, length) in sorted(self._members.items()):
                member = zipfile.ZipInfo(name)
                member.create_system, member.external_attr = 3, REGULAR << 16
                self._spool.seek(offset)
                pack.writestr(member, self._spool.read(length))
            pack.comment = bytes(SEAL_BYTES)

    def _keep(self, name: str, data: bytes) -> str:
        if name not in self._members:
            self._members[name] = (self._spool.seek(0, 2), len(data))
            self._spool.write(data)
            self._sums[name] = hashlib.sha256(data).hexdigest()
        return self._sums[name]

    def _sorted_entries(self) -> list[dict[str, Any]]:
        return sorted(self._entries.values(), key=lambda entry: entry["singular"]["ref"])

    def _named_apart(self) -> list[dict[str, Any]]:
        """Other tools know an index's skills by name alone."""
        entries: dict[str, dict[str, Any]] = {}
        for entry in self._sorted_entries():
            name, number = entry["name"], 1
            while name in entries:
                number += 1
                name = f"{entry['name']}-{number}"
            entries[name] = {**entry, "name": name}
        return list(entries.values())


def _line(value: object) -> str:
    return sanitize_line(value, 1024) if isinstance(value, str) else ""
