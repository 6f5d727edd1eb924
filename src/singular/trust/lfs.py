"""Git LFS pointers: short texts that stand for a file kept outside the repository."""

from __future__ import annotations

import re
from collections.abc import Iterable

from singular.trust.tree import File

LFS_POINTER = "a Git LFS pointer, not the file itself"
LFS_NEXT_STEP = (
    "Singular does not fetch from Git LFS: in a clone, run `git lfs pull`, then `singular pack` the skill's folder"
)
_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    rb"\s*version \S*(?:git-lfs|hawser|git-media)\S*\s+(?:ext-\S+ \S+\s+)*oid sha256:[0-9a-f]{64}\s+size [0-9]+\s*"
)


def is_lfs_pointer(data: bytes) -> bool:
    return len(data) < _MAX_POINTER_BYTES and bool(_POINTER.fullmatch(data))


def lfs_pointers(files: Iterable[File]) -> list[str]:
    return [file.path for file in files if is_lfs_pointer(file.data)]
