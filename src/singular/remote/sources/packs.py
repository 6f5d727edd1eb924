"""Reading and writing packs: zip files of skills that are well-known indexes when unzipped.

.well-known/agent-skills/index.json          the index; each entry's "singular" key is its record
.well-known/agent-skills/NAME-HASH.tar.gz    one skill
licenses/HASH.txt                            the licence file of a skill's repository
SHA256SUMS                                   checksums of the above; the zip's comment holds that of the zip

The same skills always give the same bytes. Whatever is read from a pack is checked against its index first.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from singular.remote.budget import NetworkBudget
from singular.remote.records import MAX_NOTICE_BYTES, Fetched, SkillVersion, format_version, record_from
from singular.remote.sources import archives
from singular.remote.sources.archives import MAX_ARCHIVE_BYTES
from singular.remote.sources.repository_layout import parse_skill
from singular.skills.frontmatter import decode, split_frontmatter
from singular.system import quick_json
from singular.system.errors import SingularError
from singular.system.json_files import as_object
from singular.trust.inspection import unwritable
from singular.trust.names import slug
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import MAX_DOCUMENT_BYTES, REGULAR, File, content_hash, skill_file, unsafe_path

PACK_VERSION = 2
SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
INDEX_FOLDER = ".well-known/agent-skills/"
INDEX_FILE = INDEX_FOLDER + "index.json"
SUMS_FILE = "SHA256SUMS"
_TRAILER = b"singular pack sha256:"
_TRAILER_BYTES = len(_TRAILER) + 64
MAX_PACK_SKILLS = 10_000
MAX_PACK_BYTES = 1024 * 1024 * 1024
MAX_INDEX_BYTES = 24 * 1024 * 1024
# The unpacked size of all skills together. It bounds the time that verifying takes.
MAX_UNPACKED_BYTES = 2 * MAX_PACK_BYTES
_MAX_MEMBERS = 2 * MAX_PACK_SKILLS + 10
_NEXT_STEP = "nothing was changed; copy the pack again, or make it anew with `singular pack`"


class PackEntry(NamedTuple):
    record: SkillVersion
    member: str
    digest: str
    licence: str
    description: str


def _sha256_of(stream: IO[bytes], length: int) -> str:
    stream.seek(0)
    digest = hashlib.sha256()
    while length > 0 and (block := stream.read(min(length, 1 << 20))):
        digest.update(block)
        length -= len(block)
    return digest.hexdigest()


def check_record_matches(record: SkillVersion, files: list[File], what: str) -> None:
    """Refuse a record that does not describe its files, or `blockedRefs` and locks would mean nothing."""
    document = skill_file(files)
    if content_hash(files) != record.content_hash or not document:
        raise SingularError(f"{what} was altered: the content hash of {record.reference} does not match")
    if len(document.data) > MAX_DOCUMENT_BYTES:
        raise SingularError(f"{what} holds a SKILL.md over the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    skill = parse_skill(record.path, document.data, record.name)
    if skill.name != record.name or (skill.ids and record.parsed.skill not in skill.ids):
        raise SingularError(f"{what} was altered: the skill listed as {record.reference} has another name")


def require_known_version(index: dict[str, Any], what: str) -> None:
    version = as_object(index.get("singular")).get("version")
    if type(version) is not int or version < 1:
        raise SingularError(f"{what} is not a Singular pack: its index has no version", _NEXT_STEP)
    if version > PACK_VERSION:
        raise SingularError(f"{what} has version {version}, written by a newer Singular", "run `singular update`")


class Pack:
    """A pack open for reading. `what` names it in messages, and `source` goes into its records."""

    def __init__(self, stream: IO[bytes], what: str, source: str = "") -> None:
        self._stream, self._what = stream, what
        self._size = stream.seek(0, os.SEEK_END)
        if self._size > MAX_PACK_BYTES:
            raise self._refusal(f"is larger than the limit of {MAX_PACK_BYTES >> 20:,} MB")
        try:
            self._zip = zipfile.ZipFile(stream)
        except archives.ERRORS:
            raise self._refusal("is truncated, or not a zip file") from None
        self._members = {member.filename: member for member in self._checked_members()}
        self.entries = [self._entry(entry, source) for entry in self._index()]

    def sha256(self) -> str:
        return _sha256_of(self._stream, self._size)

    def fetch(self, entry: PackEntry) -> Fetched:
        data, what = self._read(entry.member, MAX_ARCHIVE_BYTES), f"{self._what}: {entry.member}"
        if f"sha256:{hashlib.sha256(data).hexdigest()}" != entry.digest:
            raise self._refusal(f"was altered: the digest of {entry.member} does not match")
        files = archives.read_archive(data, what)
        check_record_matches(entry.record, files, what)
        return Fetched(entry.record, files, self._read(entry.licence, MAX_NOTICE_BYTES) if entry.licence else b"")

    def verified(self) -> Iterator[Fetched]:
        """Yield every skill, then check the checksums. The pack is intact only if the iteration finishes."""
        unpacked = 0
        for entry in self.entries:
            skill = self.fetch(entry)
            unpacked += sum(len(file.data) + 1024 for file in skill.files)
            if unpacked > MAX_UNPACKED_BYTES:
                raise self._refusal(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20:,} MB")
            yield skill
        self._check_sums()
        self._check_trailer()

    def _check_trailer(self) -> None:
        """Check the checksum in the zip's comment. A pack that was zipped again has none, and relies on SHA256SUMS."""
        self._stream.seek(-min(_TRAILER_BYTES, self._size), os.SEEK_END)
        tail = self._stream.read()
        has_no_comment = tail[-22:-18] == b"PK\5\6" and tail.endswith(b"\0\0")
        if not has_no_comment and tail != _TRAILER + _sha256_of(self._stream, self._size - _TRAILER_BYTES).encode():
            raise self._refusal("was altered or truncated: the checksum of the whole file does not match")

    def _check_sums(self) -> None:
        lines = self._read(SUMS_FILE, MAX_INDEX_BYTES).decode("utf-8", "replace").splitlines()
        sums = {line[66:]: line[:64] for line in lines}
        for name in sorted({*sums, *self._members} - {SUMS_FILE}):
            if name not in sums:
                raise self._refusal(f"was altered: {name} was added")
            if hashlib.sha256(self._read(name, MAX_ARCHIVE_BYTES)).hexdigest() != sums[name]:
                raise self._refusal(f"was altered: the checksum of {name} does not match")

    def _checked_members(self) -> Iterator[zipfile.ZipInfo]:
        members, seen = self._zip.infolist(), set()
        if len(members) > _MAX_MEMBERS:
            raise self._refusal(f"has more files than the limit of {_MAX_MEMBERS:,}")
        for member in members:
            name = member.orig_filename
            if why := unsafe_path(name.removesuffix("/")) or ("occurs twice" if name.lower() in seen else ""):
                raise self._refusal(f"holds an unsafe path: {name} {why}")
            if archives.is_special(member):
                raise self._refusal(f"holds {name}: a link or special file")
            if member.file_size > MAX_ARCHIVE_BYTES:
                raise self._refusal(f"holds {name}, whose size is over the limit of {MAX_ARCHIVE_BYTES >> 20} MB")
            seen.add(name.lower())
            if not name.endswith("/"):
                yield member
        if sum(member.file_size for member in members) > MAX_PACK_BYTES:
            raise self._refusal(f"unpacks to more than the limit of {MAX_PACK_BYTES >> 20:,} MB")

    def _index(self) -> list[Any]:
        try:
            index = as_object(quick_json.loads(self._read(INDEX_FILE, MAX_INDEX_BYTES)))
        except ValueError:
            raise self._refusal(f"was altered: {INDEX_FILE} is not valid JSON") from None
        require_known_version(index, self._what)
        skills = index.get("skills")
        if index.get("$schema") != SCHEMA or not isinstance(skills, list):
            raise self._refusal(f"was altered: {INDEX_FILE} is not a well-known index")
        if len(skills) > MAX_PACK_SKILLS:
            raise self._refusal(f"has more skills than the limit of {MAX_PACK_SKILLS:,}")
        return skills

    def _entry(self, entry: Any, source: str) -> PackEntry:
        try:
            record = record_from(as_object(entry).get("singular"))
        except ValueError as error:
            raise self._refusal(f"has a bad entry in {INDEX_FILE}: {error}") from None
        member, licence = INDEX_FOLDER + str(entry.get("url")), str(entry["singular"].get("licenseFile", ""))
        if why := unsafe_path(member):
            raise self._refusal(f"holds an unsafe path: {member} {why}")
        digest, description = str(entry.get("digest")), str(entry.get("description", ""))
        return PackEntry(record._replace(source=source, packed_for=""), member, digest, licence, description)

    def _read(self, name: str, limit: int) -> bytes:
        member = self._members.get(name)
        if member is None:
            raise self._refusal(f"is not a whole pack: {name} is missing")
        if member.file_size > limit:
            raise self._refusal(f"holds {name}, whose size is over the limit of {limit:,} bytes")
        try:
            return archives.read_member(self._zip, member)
        except archives.ERRORS:
            raise self._refusal(f"was altered or damaged: {name} cannot be read") from None

    def _refusal(self, reason: str) -> SingularError:
        return SingularError(f"{self._what} {sanitize_line(reason, 400)}", _NEXT_STEP)


class PackWriter:
    """Builds a pack. Skills wait in a temporary file, so that memory stays flat and their order does not matter."""

    def __init__(self, network: NetworkBudget) -> None:
        self._folder = network.environment.temporary_root()
        self._spool = network.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        self._members: dict[str, tuple[int, int, str]] = {}  # Offset in the spool, length and SHA-256.
        self._entries: dict[tuple[str, str, str], dict[str, Any]] = {}

    @property
    def records(self) -> list[dict[str, Any]]:
        return [entry["singular"] for entry in self._sorted_entries()]

    def add(self, skill: Fetched) -> None:
        """Add a skill. Of two versions of one, a reference with no commit gives the one that was added first."""
        record, document = skill.record, skill_file(skill.files)
        key = (record.reference, record.commit, record.content_hash)
        if key in self._entries:
            return
        if findings := unwritable(skill.files):
            raise SingularError(f"{record.reference} cannot be packed: {findings[0]}")
        if not document or len(document.data) > MAX_DOCUMENT_BYTES:
            raise SingularError(f"{record.reference} has no SKILL.md within the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
        fields = split_frontmatter(decode(document.data)).fields
        name = slug(record.parsed.skill)[:56].rstrip("-") or "skill"
        archive = archives.write_archive(skill.files)
        digest = hashlib.sha256(archive).hexdigest()
        url = f"{name}-{digest[:16]}.tar.gz"
        self._add_member(INDEX_FOLDER + url, archive)
        details = {**record.identity(), **record.registry_stats(), "license": _line(fields.get("license"))}
        if skill.notice:
            details["licenseFile"] = f"licenses/{hashlib.sha256(skill.notice).hexdigest()[:16]}.txt"
            self._add_member(details["licenseFile"], skill.notice)
        self._entries[key] = {
            "name": name,
            "description": _line(fields.get("description")) or name,
            "type": "archive",
            "url": url,
            "digest": f"sha256:{digest}",
            "singular": details,
        }

    def write(self, stream: IO[bytes]) -> str:
        """Write the pack, and return its SHA-256."""
        version = format_version(reference for reference, _, _ in self._entries)
        index = {"$schema": SCHEMA, "singular": {"version": version}, "skills": self._uniquely_named()}
        self._add_member(INDEX_FILE, (json.dumps(index, indent=1, sort_keys=True) + "\n").encode())
        sums = "".join(f"{digest}  {name}\n" for name, (_, _, digest) in sorted(self._members.items()))
        self._add_member(SUMS_FILE, sums.encode())
        if len(self._entries) > MAX_PACK_SKILLS or self._spool.tell() > MAX_PACK_BYTES - 400 * len(self._members):
            limits = f"{MAX_PACK_SKILLS:,} skills or {MAX_PACK_BYTES >> 20:,} MB"
            raise SingularError(f"that is more than one pack's limit of {limits}", "make several packs")
        with tempfile.TemporaryFile(dir=self._folder) as draft:
            self._zip_into(draft)
            zip_bytes = draft.seek(-_TRAILER_BYTES, os.SEEK_END)
            draft.write(_TRAILER + _sha256_of(draft, zip_bytes).encode())
            draft.seek(0)
            shutil.copyfileobj(draft, stream)
            return _sha256_of(draft, zip_bytes + _TRAILER_BYTES)

    def _zip_into(self, stream: IO[bytes]) -> None:
        with zipfile.ZipFile(stream, "w") as pack:
            for name, (offset, length, _) in sorted(self._members.items()):
                member = zipfile.ZipInfo(name)
                member.create_system, member.external_attr = 3, REGULAR << 16
                self._spool.seek(offset)
                pack.writestr(member, self._spool.read(length))
            pack.comment = bytes(_TRAILER_BYTES)

    def _add_member(self, name: str, data: bytes) -> None:
        if name not in self._members:
            self._members[name] = (self._spool.seek(0, os.SEEK_END), len(data), hashlib.sha256(data).hexdigest())
            self._spool.write(data)

    def _sorted_entries(self) -> list[dict[str, Any]]:
        return sorted(self._entries.values(), key=lambda entry: entry["singular"]["ref"])

    def _uniquely_named(self) -> list[dict[str, Any]]:
        """The index entries with repeated names numbered, as other tools know skills by name alone."""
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
