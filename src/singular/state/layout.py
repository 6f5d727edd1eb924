"""Knowing the files that Singular wrote, by their names and content, and pruning those alone.

A state folder can be any folder, and may hold the user's own `store/` or `cache/`. What cannot be proved ours stays.
"""

from __future__ import annotations

import os
import re
import stat
import time
import zlib
from collections.abc import Callable, Container

from singular.config.environment import Environment
from singular.system.files import open_regular, remove_abandoned, remove_file, verified
from singular.system.trees import remove_tree

DAY = 86400
_KEY = "[0-9a-f]{16}"
_MAX_CHECKED_BYTES = 64 * 1024 * 1024
_SESSION_MARKS = re.compile(rb"\n(?:stack\n|[a-z]+:)")
_PACK_SEAL = re.compile(rb"singular pack sha256:[0-9a-f]{64}\Z")


def keyed_path(environment: Environment, folder: str, key: str) -> str:
    import hashlib

    return environment.cache_path(folder, hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:32])


def _read(path: str, length: int) -> bytes:
    """The first `length` bytes, or the last if that is negative."""
    with open_regular(path) as file:
        if length < 0:
            file.seek(max(0, file.seek(0, os.SEEK_END) + length))
        return file.read(abs(length))


def _has_binary_checksum(path: str) -> bool:
    return bool(verified(_read(path, _MAX_CHECKED_BYTES)))


def _has_text_checksum(path: str) -> bool:
    data = _read(path, _MAX_CHECKED_BYTES)
    return data[:9] == b"%08x " % zlib.crc32(data[9:], 1)


def _is_session(path: str) -> bool:
    return bool(_SESSION_MARKS.match(_read(path, 20)))


def _is_index(path: str) -> bool:
    head = _read(path, 4)
    return not head if path.endswith((".lock", ".behind")) else head == b"SNGL"


def _is_tree(path: str) -> bool:
    return zlib.decompressobj().decompress(_read(path, 1000), 30).startswith(b'{"version":1,"files":[')


def _is_pack(path: str) -> bool:
    return bool(_PACK_SEAL.search(_read(path, -100)))


def _is_stored_document(path: str) -> bool:
    """They are written for their owner alone to read, which few other files are."""
    mode = os.lstat(path).st_mode
    return stat.S_ISREG(mode) and stat.S_IMODE(mode) == (0o444 if os.name == "nt" else 0o400)


def _is_stored_skill(path: str) -> bool:
    if path.endswith(".files.txt"):
        return _is_stored_document(path) and _read(path, 20).startswith(b"Documents: SKILL.md\n")
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    return os.path.join(path, "SKILL.md") in files and all(map(_is_stored_document, files))


# A folder below the state folder: (the names that Singular gives there, the check of the content)
OWNED: dict[str, tuple[str, Callable[[str], bool]]] = {
    "runtime": (r"(?:[0-9a-f]+-){4}[01]", _has_binary_checksum),
    "cache/sessions": (_KEY, _is_session),
    "cache/projects": (_KEY, _has_binary_checksum),
    "cache/index": (rf"{_KEY}(?:\.(?:[0-9a-f]{{8}}|lock|behind))?", _is_index),
    "cache/registry": (_KEY * 2, _has_text_checksum),
    "cache/texts": (_KEY * 2, _has_text_checksum),
    "cache/documents": (_KEY * 2, _has_text_checksum),
    "cache/loads": (rf"(?:{_KEY}){{1,2}}", _has_text_checksum),
    "cache/jobs": (rf"index|catalogue|tidy|load-{_KEY * 2}", lambda path: not _read(path, 1)),
    "store": (rf"[a-z0-9._-]*-{_KEY}(?:\.files\.txt)?", _is_stored_skill),
    "trees": (_KEY * 4, _is_tree),
    "packs": (rf"(?:{_KEY}){{1,2}}\.zip", _is_pack),
}


def _named_like_ours(state_dir: str, folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(os.path.join(state_dir, folder)) as entries:
            return [entry for entry in entries if re.fullmatch(OWNED[folder][0], entry.name) and not entry.is_symlink()]
    except OSError:
        return []


def _is_ours(folder: str, path: str) -> bool:
    try:
        return OWNED[folder][1](path)
    except (OSError, zlib.error):
        return False


def owned_paths(state_dir: str, folder: str) -> list[str]:
    return [entry.path for entry in _named_like_ours(state_dir, folder) if _is_ours(folder, entry.path)]


def prune(
    state_dir: str,
    folder: str,
    most: int,
    days: float = float("inf"),
    *,
    needed: Container[str] = (),
    grace_days: float = 0,
) -> None:
    """Remove what was unused for `days`, and past the `most` last used, what was unused for `grace_days`.

    Files that share their name up to the end of its hash go together. That part of the name may be in `needed`.
    """
    paths: dict[str, list[str]] = {}
    idle: dict[str, float] = {}
    for entry in _named_like_ours(state_dir, folder):
        key = re.sub(rf"(?<={_KEY})\.[a-z0-9.]+$", "", entry.name)
        try:
            status = entry.stat()
        except OSError:
            continue
        if key not in needed and entry.name not in needed:
            # An index is read far more often than it is written.
            used = max(status.st_mtime, status.st_atime) if folder == "cache/index" else status.st_mtime
            paths.setdefault(key, []).append(entry.path)
            idle[key] = min(idle.get(key, float("inf")), abs(time.time() - used) / DAY)
    for position, key in enumerate(sorted(idle, key=idle.__getitem__)):
        if idle[key] > days or (position >= most and idle[key] >= grace_days):
            for path in [path for path in paths[key] if _is_ours(folder, path)]:
                (remove_tree if os.path.isdir(path) else remove_file)(path)
    if os.path.isdir(os.path.join(state_dir, folder)):
        remove_abandoned(os.path.join(state_dir, folder))
