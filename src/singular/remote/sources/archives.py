"""One skill as a .tar.gz or .zip, read in memory and within limits. Nothing is ever extracted."""

from __future__ import annotations

import gzip
import io
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence

from singular.system.errors import SingularError
from singular.trust import tree
from singular.trust.inspection import unwritable
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import File

# The files, and room for their headers and padding.
MAX_ARCHIVE_BYTES = tree.MAX_TREE_BYTES + 4096 * tree.MAX_FILES
# What the standard library raises for a damaged archive. RuntimeError is an encrypted or unknown kind of entry.
ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OSError)


def write_archive(files: Sequence[File]) -> bytes:
    """A reproducible .tar.gz of the files: it holds no times and no owners."""
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive:
        for file in sorted(files):
            member = tarfile.TarInfo(file.path)
            member.size, member.mode = len(file.data), stat.S_IMODE(file.mode)
            archive.addfile(member, io.BytesIO(file.data))
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as stream:
        stream.write(plain.getbuffer())
    return packed.getvalue()


def read_archive(data: bytes, what: str) -> list[File]:
    try:
        files = sorted(_zip_files(data, what) if data.startswith(b"PK") else _tar_files(data, what))
    except ERRORS:
        raise SingularError(f"{what} is truncated or not a valid archive") from None
    if findings := unwritable(files):
        raise SingularError(f"{what} holds {findings[0]}")
    if not tree.skill_file(files):
        raise SingularError(f"{what} has no {tree.SKILL_FILE} at its top")
    return files


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Read no more of a member than its declared size. Only stored and deflated members can be bounded so."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("unknown compression")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def is_special(member: zipfile.ZipInfo) -> bool:
    return stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR)


def _file(name: str, mode: int, data: bytes) -> File:
    return File(name.removeprefix("./"), tree.EXECUTABLE if mode & 0o111 else tree.REGULAR, data)


def _link_error(what: str, name: str) -> SingularError:
    return SingularError(f"{what} holds {sanitize_line(name, 200)}: a link or special file")


def _tar_files(data: bytes, what: str) -> Iterator[File]:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        plain = stream.read(MAX_ARCHIVE_BYTES + 1)
    tree.check_size(what, 0, len(plain) if len(plain) > MAX_ARCHIVE_BYTES else 0)
    count = size = 0
    with tarfile.open(fileobj=io.BytesIO(plain), mode="r:", encoding="utf-8") as archive:
        for position, member in enumerate(archive):
            count, size = count + member.isfile(), size + abs(member.size)
            tree.check_size(what, max(count, position // 4), size)
            if not member.isdir():
                content = archive.extractfile(member) if member.isfile() else None
                if content is None:
                    raise _link_error(what, member.name)
                yield _file(member.name, member.mode, content.read())
        # tarfile takes a missing or broken header for the end, and so would leave out the files after it.
        ending = plain[archive.offset :]
        if len(ending) < tarfile.BLOCKSIZE or ending.strip(b"\0"):
            raise tarfile.ReadError("no end-of-archive block")


def _zip_files(data: bytes, what: str) -> Iterator[File]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # An archive truncated just after a nested zip would otherwise be read as the nested one.
        if min((member.header_offset for member in archive.infolist()), default=0):
            raise zipfile.BadZipFile("it does not start with its first file")
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        tree.check_size(what, len(members), sum(member.file_size for member in members))
        for member in members:
            if is_special(member):
                raise _link_error(what, member.filename)
            yield _file(member.filename, member.external_attr >> 16, read_member(archive, member))
