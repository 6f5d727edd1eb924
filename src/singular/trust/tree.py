"""A skill's files in memory: their hashes, limits and path checks."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from singular.system.errors import SingularError

SKILL_FILE = "SKILL.md"
# The largest real skill has 187 files, and the heaviest holds 6 MB of fonts.
MAX_FILES = 2000
MAX_TREE_BYTES = 32 * 1024 * 1024
MAX_DOCUMENT_BYTES = 2 * 1024 * 1024
MAX_PATH_CHARS = 240
MAX_PATH_DEPTH = 20
MAX_NAME_BYTES = 255

# Git's modes.
REGULAR, EXECUTABLE, SYMLINK, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o160000

_RESERVED = re.compile(r"(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(?:\.|$)")
_SHORT_NAME = re.compile(r"[^.]{1,6}~[0-9](?:\.|$)")


class File(NamedTuple):
    """One file. `path` is relative to the skill's folder, with `/`. A link's `data` is its target."""

    path: str
    mode: int
    data: bytes


def is_text(data: bytes) -> bool:
    return b"\0" not in data


def file_hash(data: bytes) -> str:
    """SHA-256, with CRLF read as LF in text, so that every system and git setting agrees on it."""
    normal = re.sub(rb"(?<!\r)\r+\n", b"\n", data) if b"\r" in data and is_text(data) else data
    return hashlib.sha256(normal).hexdigest()


def file_hashes(files: Iterable[File]) -> dict[str, str]:
    return {file.path: file_hash(file.data) for file in sorted(files)}


def content_hash(files: Iterable[File]) -> str:
    """One hash for paths, modes and contents."""
    lines = [f"{file.mode:o} {file_hash(file.data)} {file.path}\0" for file in sorted(files)]
    return hashlib.sha256("".join(lines).encode("utf-8", "surrogatepass")).hexdigest()


def skill_file(files: Iterable[File]) -> File | None:
    return next((file for file in files if file.path == SKILL_FILE and file.mode in (REGULAR, EXECUTABLE)), None)


def check_size(what: str, count: int, size: int) -> None:
    if count > MAX_FILES:
        raise SingularError(f"{what} has more files than the limit of {MAX_FILES:,}")
    if size > MAX_TREE_BYTES:
        raise SingularError(f"{what} is larger than the limit of {MAX_TREE_BYTES >> 20} MB")


def folded(path: str) -> str:
    """The path as a file system that ignores case and Unicode form would see it."""
    return unicodedata.normalize("NFKC", path).casefold()


@lru_cache(maxsize=16 * 1024)  # The lock, the records, inspection and the writer each ask about the same paths.
def unsafe_path(path: str) -> str:
    """Why `path` cannot be written below a folder on every system, or ""."""
    parts = folded(path).split("/")
    if len(path) > MAX_PATH_CHARS or len(parts) > MAX_PATH_DEPTH:
        return f"longer than {MAX_PATH_CHARS} characters or deeper than {MAX_PATH_DEPTH} folders"
    if any(part in ("", ".", "..") for part in parts):
        return "leads outside its folder"
    if not path.isprintable() or set(path) & set('\\:*?"<>|'):
        return "holds a character that is unsafe in a file name"
    if any(part == ".git" or part[-1] in ". " or _RESERVED.match(part) or _SHORT_NAME.match(part) for part in parts):
        return "has a name that git or Windows reserves"
    return ""


def overlong_name(path: str) -> str:
    """Why a file system may be unable to hold a name in `path`, or "".

    It is not in `unsafe_path`, since a pack or record can hold such a name, and its other files must stay usable.
    """
    longest = max(len(part.encode("utf-8", "surrogatepass")) for part in path.split("/"))
    return f"a name of over {MAX_NAME_BYTES} bytes" if longest > MAX_NAME_BYTES else ""


def colliding_paths(paths: Sequence[str]) -> list[str]:
    """The paths that would land on an earlier one's file or folder on some system."""
    seen: dict[str, tuple[str, bool]] = {}
    collisions = []
    for path in paths:
        parts = path.split("/")[: MAX_PATH_DEPTH + 1]
        for depth in range(1, len(parts) + 1):
            prefix, is_file = "/".join(parts[:depth]), depth == len(parts)
            key = folded(prefix)
            if key in seen and (is_file or seen[key] != (prefix, False)):
                collisions.append(path)
                break
            seen[key] = (prefix, is_file)
    return collisions
