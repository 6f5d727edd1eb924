"""Reading a pack (see pack_writer.py). Whatever is taken from one is checked against its index first."""

from __future__ import annotations

import hashlib
import os
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from singular.remote.records import MAX_NOTICE_BYTES, Fetched, SkillVersion, record_from
from singular.remote.sources.archives import DAMAGE, MAX_ARCHIVE_BYTES, is_special, read_archive, read_member
from singular.remote.sources.pack_writer import (
    INDEX_FILE,
    INDEX_FOLDER,
    MAX_PACK_BYTES,
    MAX_PACK_SKILLS,
    PACK_VERSION,
    SCHEMA,
    SEAL,
    SEAL_BYTES,
    SUMS_FILE,
    hash_of_stream,
)
from singular.remote.sources.repository_layout import listed
from singular.skills.frontmatter import decode
from singular.system import quick_json
from singular.system.errors import SingularError
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import MAX_DOCUMENT_BYTES, File, content_hash, skill_file, unsafe_path

MAX_INDEX_BYTES = 24 * 1024 * 1024
# All skills together, unpacked, which bounds the time that a check takes.
MAX_UNPACKED_BYTES = 2 * MAX_PACK_BYTES
_MAX_MEMBERS = 2 * MAX_PACK_SKILLS + 10
_AGAIN = "nothing was changed; copy the pack again, or make it anew with `singular pack`"


class PackEntry(NamedTuple):
    record: SkillVersion
    member: str
    digest: str
    licence: str


def check_claim(record: SkillVersion, files: list[File], what: str) -> None:
    """A record that came with its files must describe them, or `blockedRefs` and locks would mean nothing."""
    document = skill_file(files)
    if content_hash(files) != record.content_hash or not document:
        raise SingularError(f"{what} was altered: the content hash of {record.reference} does not match")
    if len(document.data) > MAX_DOCUMENT_BYTES:
        raise SingularError(f"{what} holds a SKILL.md over the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    skill = listed(record.path, decode(document.data), record.name)
    if skill.name != record.name or (skill.id or record.parsed.skill) != record.parsed.skill:
        raise SingularError(f"{what} was altered: the skill listed as {record.reference} has another name")


def require_known_version(index: dict[str, Any], what: str) -> None:
    ours = index.get("singular")
    version = ours.get("version") if isinstance(ours, dict) else None
    if type(version) is not int or version < 1:
        raise SingularError(f"{what} is not a Singular pack: its index has no version", _AGAIN)
    if version > PACK_VERSION:
        raise SingularError(f"{what} has version {version}, written by a newer Singular", "run `singular update`")


class Pack:
    """`what` names it in messages, and `source` goes into its records."""

    def __init__(self, stream: IO[bytes], what: str, source: str = "") -> None:
        self._stream, self._what = stream, what
        self._size = stream.seek(0, os.SEEK_END)
        if self._size > MAX_PACK_BYTES:
            raise self._refusal(f"is larger than the limit of {MAX_PACK_BYTES >> 20:,} MB")
        try:
            self._zip = zipfile.ZipFile(stream)
        except DAMAGE:
            raise self._refusal("is truncated, or not a zip file") from None
        self._members = {member.filename: member for member in self._checked_members()}
        self.entries = [self._entry(entry, source) for entry in self._index()]

    def sha256(self) -> str:
        return hash_of_stream(self._stream, self._size)

    def fetch(self, entry: PackEntry) -> Fetched:
        data, what = self._read(entry.member, MAX_ARCHIVE_BYTES), f"{self._what}: {entry.member}"
        if f"sha256:{hashlib.sha256(data).hexdigest()}" != entry.digest:
            raise self._refusal(f"was altered: the digest of {entry.member} does not match")
        files = read_archive(data, what)
        check_claim(entry.record, files, what)
        return Fetched(entry.record, files, self._read(entry.licence, MAX_NOTICE_BYTES) if entry.licence else b"")

    def verified(self) -> Iterator[Fetched]:
        """Every skill. The pack is whole only if this comes to its end."""
        unpacked = 0
        for entry in self.entries:
            skill = self.fetch(entry)
            unpacked += sum(len(file.data) + 1024 for file in skill.files)
            if unpacked > MAX_UNPACKED_BYTES:
                raise self._refusal(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20:,} MB")
            yield skill
        self._check_sums()
        self._check_seal()

    def _check_seal(self) -> None:
        """One that was unzipped and zipped again has no seal, and its sums have to do."""
        self._stream.seek(-min(SEAL_BYTES, self._size), os.SEEK_END)
        tail = self._stream.read()
        has_no_comment = tail[-22:-18] == b"PK\5\6" and tail.endswith(b"\0\0")
        if not has_no_comment and tail != SEAL + hash_of_stream(self._stream, self._size - SEAL_BYTES).encode():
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
            if is_special(member):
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
            index = quick_json.loads(self._read(INDEX_FILE, MAX_INDEX_BYTES))
        except ValueError:
            raise self._refusal(f"was altered: {INDEX_FILE} is not valid JSON") from None
        require_known_version(index if isinstance(index, dict) else {}, self._what)
        skills = index.get("skills")
        if index.get("$schema") != SCHEMA or not isinstance(skills, list):
            raise self._refusal(f"was altered: {INDEX_FILE} is not a well-known index")
        if len(skills) > MAX_PACK_SKILLS:
            raise self._refusal(f"has more skills than the limit of {MAX_PACK_SKILLS:,}")
        return skills

    def _entry(self, entry: Any, source: str) -> PackEntry:
        try:
            record = record_from(entry.get("singular") if isinstance(entry, dict) else None)
        except ValueError as error:
            raise self._refusal(f"has a bad entry in {INDEX_FILE}: {error}") from None
        member, licence = INDEX_FOLDER + str(entry.get("url")), str(entry["singular"].get("licenseFile", ""))
        if why := unsafe_path(member):
            raise self._refusal(f"holds an unsafe path: {member} {why}")
        return PackEntry(record._replace(source=source), member, str(entry.get("digest")), licence)

    def _read(self, name: str, limit: int) -> bytes:
        member = self._members.get(name)
        if member is None:
            raise self._refusal(f"is not a whole pack: {name} is missing")
        if member.file_size > limit:
            raise self._refusal(f"holds {name}, whose size is over the limit of {limit:,} bytes")
        try:
            return read_member(self._zip, member)
        except DAMAGE:
            raise self._refusal(f"was altered or damaged: {name} cannot be read") from None

    def _refusal(self, reason: str) -> SingularError:
        return SingularError(f"{self._what} {sanitize_line(reason, 400)}", _AGAIN)
