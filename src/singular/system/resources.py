"""Data files shipped inside the package, readable in part and without unpacking the archive."""

from __future__ import annotations

import os

import singular


def read_resource(name: str, offset: int = 0, length: int = -1) -> bytes:
    """Read from `name`, a `.bin` file's path below the package, such as "search/text/words.bin"."""
    if from_archive := getattr(singular.__spec__.loader, "read_resource", None):
        return bytes(from_archive(name, offset, length))
    with open(os.path.join(singular.__path__[0], name), "rb") as file:
        file.seek(offset)
        return file.read(length)
