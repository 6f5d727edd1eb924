"""Where the running Singular came from: an archive, an installed package or a source tree."""

from __future__ import annotations

import os
import sys

import singular
from singular.system.errors import SingularError

ARCHIVE_NAME = "singular.pyz"
_PAYLOAD_IN_ARCHIVE = "site-packages/singular/payload/"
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


def payload_archive() -> str:
    """The archive to install: this one, the copy inside an installed package, or the source tree's."""
    if archive := archive_path():
        return archive
    package = singular.__path__[0]
    for path in (f"{package}/payload/{ARCHIVE_NAME}", f"{package}/../../plugin/{ARCHIVE_NAME}"):
        if os.path.isfile(path):
            return os.path.abspath(path)
    raise SingularError(f"this copy of Singular has no {ARCHIVE_NAME}", "build one with `python build/build.py`")


def payload_files(archive: str) -> dict[str, bytes]:
    """The whole plugin folder that `archive` belongs in, itself included, by relative path with `/`."""
    import zipfile

    with open(archive, "rb") as file, zipfile.ZipFile(file) as content:
        names = [name for name in content.namelist() if name.startswith(_PAYLOAD_IN_ARCHIVE) and name[-1] != "/"]
        files = {name[len(_PAYLOAD_IN_ARCHIVE) :]: content.read(name) for name in names}
        file.seek(0)
        return {**files, ARCHIVE_NAME: file.read()}
