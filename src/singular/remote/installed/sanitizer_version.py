"""The sanitizer's version: a digest of its source and of all that it imports, so that nobody has to raise it."""

from __future__ import annotations

import hashlib
import zlib
from functools import lru_cache

from singular.system.program import archive_path, read_resource

# How much of a key ends the name of a folder in store/.
FOLDER_KEY_CHARS = 16
_FIRST_MODULE = "trust/documents"


def versioned_key(content_hash: str) -> str:
    """A cache key for what this version of the sanitizer makes of some content."""
    return hashlib.sha256(f"{_version()} {content_hash}".encode("utf-8", "replace")).hexdigest()[:32]


def sanitizer_sources() -> dict[str, bytes]:
    """The sanitizer's source files, by path below the package. They are only read, since importing them is slow."""
    sources: dict[str, bytes] = {}
    wanted = [_FIRST_MODULE]
    while wanted:
        if (name := wanted.pop()) not in sources and (source := _source(name)):
            sources[name] = source
            for statement in source.split(b"from singular.")[1:]:
                module, _, names = statement.partition(b"\n")[0].decode().partition(" import ")
                path = module.replace(".", "/")
                wanted += [path] if "/" in path else [f"{path}/{one.strip()}" for one in names.split(",")]
    return sources


@lru_cache
def _version() -> str:
    return hashlib.sha256(b"\0".join(source for _, source in sorted(sanitizer_sources().items()))).hexdigest()


def _source(name: str) -> bytes:
    try:
        data = read_resource(f"{name}.py")
    except (KeyError, FileNotFoundError):  # What was imported is a name in a package, and no module.
        return b""
    return zlib.decompress(data, -zlib.MAX_WBITS) if archive_path() else data
