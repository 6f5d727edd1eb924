"""Skill folders on this machine, read as values. Links are reported and never followed."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator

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
