"""Reading skill folders on this machine, and recognizing generated files in them. Links are never followed."""

from __future__ import annotations

import os
import posixpath
import stat
import sys
from collections.abc import Iterable, Iterator

from singular.system.files import read_bytes
from singular.trust.tree import EXECUTABLE, MAX_TREE_BYTES, REGULAR, SYMLINK, File, check_size

# The files that file managers generate, and how each starts.
_SIGNATURES = {".DS_Store": b"\0\0\0\1Bud1", "Thumbs.db": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"}
# macOS keeps a file's attributes in `._NAME`, where the disk cannot hold them.
_APPLE_DOUBLE = b"\0\5\x16\7"
_BYTECODE_FOLDER = "__pycache__"


def walk(folder: str, *, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield everything but directories, by relative path with `/`."""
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
    """Read one entry of `walk`. Whatever is not a regular file counts as a link."""
    mode = entry.stat(follow_symlinks=False).st_mode
    if not stat.S_ISREG(mode):
        return File(path, SYMLINK, b"")
    executable = mode & stat.S_IXUSR and sys.platform != "win32"
    return File(path, EXECUTABLE if executable else REGULAR, read_bytes(entry.path, MAX_TREE_BYTES))


def read_folder(folder: str) -> list[File]:
    files: list[File] = []
    size = 0
    for path, entry in walk(folder, skip=(".git", _BYTECODE_FOLDER, *_SIGNATURES)):
        size += entry.stat(follow_symlinks=False).st_size
        check_size(folder, len(files) + 1, size)
        files.append(read_entry(path, entry))
    return sorted(files)


def is_bytecode(path: str) -> bool:
    return path.endswith(".pyc") and posixpath.basename(posixpath.dirname(path)) == _BYTECODE_FOLDER


def _signature(path: str) -> bytes:
    name = posixpath.basename(path)
    return _APPLE_DOUBLE if name.startswith("._") else _SIGNATURES.get(name, b"")


def has_generated_name(path: str) -> bool:
    return is_bytecode(path) or bool(_signature(path))


def is_generated(file: File, installed: Iterable[str]) -> bool:
    """Whether Python or a file manager made it; a name alone proves nothing. `installed` are the skill's paths."""
    if file.mode != REGULAR or not has_generated_name(file.path):
        return False
    if not is_bytecode(file.path):
        signature = _signature(file.path)
        return signature.startswith(file.data[: len(signature)])
    # An import writes bytecode that is tied to its source's time. The hash-based kind would run in any clone.
    is_hash_based = file.data[2:8] in (b"\r\n\1\0\0\0", b"\r\n\3\0\0\0")
    folder = posixpath.dirname(posixpath.dirname(file.path))
    return not is_hash_based and any(path.endswith(".py") and posixpath.dirname(path) == folder for path in installed)
