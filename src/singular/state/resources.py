"""Data files shipped inside the package, readable in part and without unpacking the archive."""

from __future__ import annotations

import os

import singular


def read_resource(name: str, offset: int = 0, length: int = -1) -> bytes:
    """Read from `name`, a `.bin` file's path below the package, such as "routing/words.bin"."""
    locate = getattr(singular.__spec__.loader, "locate", None)
    if locate:
        path, start, size = locate(name)
    else:
        path = os.path.join(singular.__path__[0], name)
        start, size = 0, os.path.getsize(path)
    with open(path, "rb", buffering=0) as file:
        file.seek(start + offset)
        return file.read(size - offset if length < 0 else min(length, size - offset))
