"""Skill folders on this machine, read as values. Links are reported and never followed."""

from __future__ import annotations

import os
import posixpath
import stat
import sys
from collections.abc import Iterable, Iterator

from singular.system.files import read_bytes
from singular.trust.tree import EXECUTABLE, MAX_TREE_BYTES, REGULAR, SYMLINK, File, check_size

# File managers drop these wherever they look.
_LITTER = (".DS_Store", "Thumbs.db")


def walk(folder: str, *, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything but directories, by relative path with `/`."""
    waiting = [("", folder)]
    while waiting:
        prefix, directory = waiting.pop()
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.name in skip:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((f"{prefix}{entry.name}/", entry.path))
                else:
                    yield prefix + entry.name, entry


def read_entry(path: str, entry: os.DirEntry[str]) -> File:
    """Whatever is not a regular file counts as a link."""
    mode = entry.stat(follow_symlinks=False).st_mode
    if not stat.S_ISREG(mode):
        return File(path, SYMLINK, b"")
    executable = mode & stat.S_IXUSR and sys.platform != "win32"
    return File(path, EXECUTABLE if executable else REGULAR, read_bytes(entry.path, MAX_TREE_BYTES))


def read_folder(folder: str) -> list[File]:
    files: list[File] = []
    size = 0
    for path, entry in walk(folder, skip=(".git", "__pycache__", *_LITTER)):
        size += entry.stat(follow_symlinks=False).st_size
        check_size(folder, len(files) + 1, size)
        files.append(read_entry(path, entry))
    return sorted(files)


_SIGNATURES = {".DS_Store": b"\0\0\0\1Bud1", "Thumbs.db": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"}
# macOS keeps a file's attributes in `._NAME`, where the disk cannot hold them.
_APPLE_DOUBLE = b"\0\5\x16\7"


def is_bytecode(path: str) -> bool:
    return path.endswith(".pyc") and posixpath.basename(posixpath.dirname(path)) == "__pycache__"


def _signature(path: str) -> bytes:
    name = posixpath.basename(path)
    return _APPLE_DOUBLE if name.startswith("._") else _SIGNATURES.get(name, b"")


def has_litter_name(path: str) -> bool:
    return is_bytecode(path) or bool(_signature(path))


def is_litter(file: File, installed: Iterable[str]) -> bool:
    """`installed` are the paths of the skill's own files."""
    if file.mode != REGULAR or not has_litter_name(file.path):
        return False
    if not is_bytecode(file.path):
        signature = _signature(file.path)
        return signature.startswith(file.data[: len(signature)])
    # An import writes bytecode that is tied to its source's time. The hash-based kind would run in any clone.
    is_hash_based = file.data[2:8] in (b"\r\n\1\0\0\0", b"\r\n\3\0\0\0")
    folder = posixpath.dirname(posixpath.dirname(file.path))
    return not is_hash_based and any(path.endswith(".py") and posixpath.dirname(path) == folder for path in installed)
