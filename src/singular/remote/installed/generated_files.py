"""Files that Python and file managers leave in a skill's folder. They are no edits, but a name alone proves nothing."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from singular.trust.tree import REGULAR, File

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
