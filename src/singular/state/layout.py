"""The table of all that is stored in the state folder: how to recognize it, and how much is kept for how long.

A state folder can be any folder, and may hold the user's own `store/` or `cache/`. So a file counts as Singular's only
if both its name and its content fit. cleanup.py removes files by this table.
"""

from __future__ import annotations

import os
import re
import stat
import zlib
from contextlib import suppress
from typing import Callable, NamedTuple

from singular.config.environment import Environment
from singular.system.cache import MAX_VALUE_BYTES, is_intact
from singular.system.files import names_in, open_regular, with_checksum

KEY = "[0-9a-f]{16}"


def keyed_path(environment: Environment, folder: str, key: str) -> str:
    """The file in a folder of cache/ that holds the value for `key`."""
    import hashlib

    return environment.cache_path(folder, hashlib.sha256(key.encode("utf-8", "replace")).hexdigest()[:32])


def stored_sessions(environment: Environment) -> list[str]:
    """The keys of the conversations' histories, the latest first."""
    folder, times = environment.cache_path("sessions"), {}
    for name in filter(re.compile(KEY).fullmatch, names_in(folder)):
        with suppress(OSError):
            times[name] = os.path.getmtime(os.path.join(folder, name))
    return sorted(times, key=times.__getitem__, reverse=True)


def _read(path: str, length: int) -> bytes:
    """The first `length` bytes, or the last if that is negative."""
    with open_regular(path) as file:
        if length < 0:
            file.seek(max(0, file.seek(0, os.SEEK_END) + length))
        return file.read(abs(length))


def _is_empty(path: str) -> bool:
    return not _read(path, 1)


def _is_bytecode(path: str) -> bool:
    data = _read(path, MAX_VALUE_BYTES)
    return len(data) > 4 and data == with_checksum(data[4:])


def _is_value(path: str) -> bool:
    return is_intact(_read(path, MAX_VALUE_BYTES))


def _is_survey(path: str) -> bool:
    # Earlier releases gave these the same checksum as bytecode.
    return _is_value(path) or _is_bytecode(path)


def _is_session(path: str) -> bool:
    return bool(re.match(rb"\n(?:stack\n|[a-z-]+:)", _read(path, 20)))


def _is_index(path: str) -> bool:
    head = _read(path, 4)
    return not head if path.endswith((".lock", ".behind")) else head == b"SNGL"


def _is_tree(path: str) -> bool:
    return zlib.decompressobj().decompress(_read(path, 1000), 30).startswith(b'{"version":1,"files":[')


def _is_pack(path: str) -> bool:
    return bool(re.search(rb"singular pack sha256:[0-9a-f]{64}\Z", _read(path, -100)))


def _is_stored_document(path: str) -> bool:
    """Whether it is read-only and private to its owner, as few other files are."""
    mode = os.lstat(path).st_mode
    return stat.S_ISREG(mode) and stat.S_IMODE(mode) == (0o444 if os.name == "nt" else 0o400)


def _is_stored_skill(path: str) -> bool:
    if path.endswith(".files.txt"):
        return _is_stored_document(path) and _read(path, 20).startswith(b"Documents: SKILL.md\n")
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    return os.path.join(path, "SKILL.md") in files and all(map(_is_stored_document, files))


class Limit(NamedTuple):
    """An entry goes when unused for `days`. Past the `most` last used, it goes when unused for `grace_days`."""

    most: int
    days: float
    grace_days: float = 0


class Stored(NamedTuple):
    """What one folder holds: a pattern for the names, a check of the content, and the limit, if there is one."""

    names: str
    is_ours: Callable[[str], bool] | None = None
    limit: Limit | None = None


_RECORDS = r"(?:config|pins|rules|installed|install-journal|hosts|slim|usage)\.json"
_LOGS = r"singular\.log(?:\.1)?|usage\.log(?:\.folding)?"

# By folder. Where an entry may serve another project, or a conversation that is still going, it has a week's grace.
LAYOUT = {
    "": Stored(rf"{_RECORDS}|{_LOGS}|python|could-not-start|\.auto-mode-warned"),
    "cache/catalogue": Stored("public|sources|state|dropped"),
    "cache/sessions": Stored(KEY, _is_session, Limit(500, 30)),
    "cache/reading": Stored(r"[\w-]{1,100}", _is_empty, Limit(500, 30)),
    "cache/hosts": Stored(KEY, _is_value, Limit(200, 30)),
    "cache/projects": Stored(KEY, _is_survey, Limit(200, 30)),
    "cache/registry": Stored(KEY * 2, _is_value, Limit(5000, 30)),
    "cache/loads": Stored(rf"(?:{KEY}){{1,2}}", _is_value, Limit(200, 7)),
    "cache/jobs": Stored(rf"index|catalogue|tidy|load-{KEY * 2}", _is_empty, Limit(100, 1)),
    "cache/index": Stored(rf"{KEY}(?:\.(?:[0-9a-f]{{8}}|lock|behind))?", _is_index, Limit(100, 30, 7)),
    "cache/texts": Stored(KEY * 2, _is_value, Limit(300, 30, 7)),
    "cache/documents": Stored(KEY * 2, _is_value, Limit(1000, 30, 7)),
    "store": Stored(rf"[a-z0-9._-]*-{KEY}(?:\.files\.txt)?", _is_stored_skill, Limit(400, 30, 7)),
    # As many as a lock can list. One newer than a day may belong to a command that is about to record it.
    "trees": Stored(KEY * 4, _is_tree, Limit(2000, 1)),
    "packs": Stored(rf"(?:{KEY}){{1,2}}\.zip", _is_pack, Limit(20, 7)),
    "runtime": Stored(r"(?:[0-9a-f]+-){4}[01]", _is_bytecode),  # runtime.py sets its limit.
    "host-backups": Stored(rf"{KEY}-.*"),
    "locks": Stored(".*", _is_empty),
    # No name here is cleanup.py's to remove: backups are the user's, and setup/payload.py manages the plugin.
    **dict.fromkeys(("backups", "plugin", "plugin.prev"), Stored("")),
}
