"""The running program and its data files, whether it is an archive, an installed package or a source tree."""

from __future__ import annotations

import os
import sys

import singular

ARCHIVE_NAME = "singular.pyz"
_START = "import sys; sys.path.append(sys.argv.pop(1)); from singular.entry import main; main()"


def archive_path() -> str | None:
    """The archive that this process runs from, if it does."""
    return getattr(singular.__spec__.loader, "archive", None)


def keep_bytecode(state_dir: str, *, prune: bool) -> None:
    """Let the archive's importer (runtime.py) cache its bytecode in `state_dir`."""
    if keep := getattr(singular.__spec__.loader, "keep_bytecode", None):
        keep(state_dir, prune)


def own_command() -> list[str]:
    """The command that starts this same Singular again, out of reach of PYTHON* variables."""
    archive = archive_path()
    target = [archive] if archive else ["-c", _START, os.path.dirname(singular.__path__[0])]
    return [sys.executable, "-I", "-S", *target]


def read_resource(name: str, offset: int = 0, length: int = -1) -> bytes:
    """Read from `name`, a `.bin` file's path below the package, such as "search/text/words.bin"."""
    if from_archive := getattr(singular.__spec__.loader, "read_resource", None):
        return bytes(from_archive(name, offset, length))
    with open(os.path.join(singular.__path__[0], name), "rb") as file:
        file.seek(offset)
        return file.read(length)
