"""Bounded reads, atomic writes and locks, on every platform."""

from __future__ import annotations

import os
import stat
import sys
import time
import zlib

from singular.system.errors import SingularError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

TEMPORARY_SUFFIX = ".singular-tmp"
# How much of the target's name a temporary file's keeps. At four bytes each, it still fits the usual limit of 255.
_NAME_CHARS_KEPT = 48
# The size that most file systems report for a folder of a hundred entries or so.
_SMALL_FOLDER_BYTES = 4096
_BINARY: int = getattr(os, "O_BINARY", 0)
# Opening a named pipe would otherwise wait for a writer.
_NONBLOCK: int = getattr(os, "O_NONBLOCK", 0)


def open_regular(path: str) -> BinaryIO:
    """Open `path` for unbuffered reading; an OSError unless it is a regular file."""
    file = open(path, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | _NONBLOCK))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(0, "not a regular file", path)
    return file


def read_bytes(path: str, limit: int) -> bytes:
    """A regular file's content; an OSError if it is anything else or holds more than `limit` bytes."""
    with open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size > limit:
            raise OSError(0, f"larger than the limit of {limit:,} bytes", path)
        return file.read(size)


def read_or_empty(path: str, limit: int) -> bytes:
    try:
        return read_bytes(path, limit)
    except OSError:
        return b""


def names_in(folder: str) -> list[str]:
    """A folder's entries, sorted; none if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def with_checksum(data: bytes) -> bytes:
    """The format of cached bytecode, which plugin/launch.py checks. Other caches use cache.py."""
    return zlib.crc32(data).to_bytes(4, "big") + data


def make_directory(path: str) -> None:
    if not os.path.isdir(path):
        make_directory(os.path.dirname(os.path.abspath(path)))
        os.makedirs(path, 0o700, exist_ok=True)


def remove_file(path: str) -> None:
    """Remove a file, ignoring any failure."""
    try:
        os.unlink(path)
    except OSError:
        pass


def append_line(path: str, line: str) -> int:
    """Add a line in one write, which parallel writers cannot interleave. Returns the file's new size."""
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY | _NONBLOCK
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError:
        make_directory(os.path.dirname(path))
        descriptor = os.open(path, flags, 0o600)
    try:
        os.write(descriptor, line.encode("utf-8", "replace") + b"\n")
        return os.lseek(descriptor, 0, os.SEEK_CUR)
    finally:
        os.close(descriptor)


class Replacement:
    """A file written beside `path` that takes its place only if the `with` block ends well.

    It writes through a symlink and keeps the mode of an existing file; `mode` is for a new one. Caches pass
    `durable=False` to skip the flush to disk.
    """

    def __init__(self, path: str, *, mode: int = 0o600, durable: bool = True) -> None:
        self._path = os.path.realpath(path)
        self._mode = mode
        self._durable = durable

    def __enter__(self) -> BinaryIO:
        directory, name = os.path.split(self._path)
        prefix = f".{name[:_NAME_CHARS_KEPT]}."
        make_directory(directory)
        # Listing a crowded cache at every write would be quadratic. The clean-up job sweeps it instead.
        if self._durable or os.stat(directory).st_size <= _SMALL_FOLDER_BYTES:
            remove_abandoned(directory, prefix)
        self._temporary = os.path.join(directory, f"{prefix}{os.getpid()}-{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
        self._file = open(self._temporary, "xb", opener=lambda name, flags: os.open(name, flags, self._mode))
        return self._file

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            with self._file:
                if error is None and self._durable:
                    self._file.flush()
                    os.fsync(self._file.fileno())
            if error is None:
                if os.path.exists(self._path):
                    os.chmod(self._temporary, stat.S_IMODE(os.stat(self._path).st_mode))
                os.replace(self._temporary, self._path)
        except OSError as failure:
            error = error or failure
        finally:
            remove_file(self._temporary)
        if isinstance(error, OSError) and error.filename in (None, self._temporary):
            raise OSError(error.errno, error.strerror, self._path) from error
        if error is not None and kind is None:
            raise error


def write_atomically(path: str, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    with Replacement(path, mode=mode, durable=durable) as file:
        file.write(data)


def remove_abandoned(directory: str, prefix: str = ".") -> None:
    """Remove the temporary files that killed writers left in `directory`."""
    for name in os.listdir(directory):
        if name.startswith(prefix) and name.endswith(TEMPORARY_SUFFIX):
            writer = name[: -len(TEMPORARY_SUFFIX)].rpartition(".")[2].partition("-")[0]
            if writer.isdecimal() and not may_be_running(int(writer)):
                remove_file(os.path.join(directory, name))


def may_be_running(process_id: int) -> bool:
    if sys.platform == "win32":
        return False  # Windows itself refuses to remove a file that is still open.
    try:
        os.kill(process_id, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except OSError:
        pass
    return True


class LockBusyError(SingularError):
    """Another process held a lock for the whole wait."""


class Lock:
    """An exclusive lock between processes. The system drops it when its holder dies, so it is never stale."""

    def __init__(self, path: str, *, wait_seconds: float = 60.0) -> None:
        self._path = path
        self._wait_seconds = wait_seconds

    def __enter__(self) -> Lock:
        make_directory(os.path.dirname(self._path))
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._wait_seconds
        try:
            while not _try_lock(self._descriptor):
                if time.monotonic() >= deadline:
                    raise LockBusyError(f"another Singular process holds {self._path}", "try again when it has ended")
                time.sleep(0.01)
        except BaseException:
            os.close(self._descriptor)
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
