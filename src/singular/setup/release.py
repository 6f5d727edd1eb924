"""A version of Singular that could be installed, read from a file, a folder or git. Nothing in it is run here."""

from __future__ import annotations

import io
import json
import os
import re
import zipfile
import zlib
from typing import NamedTuple

import singular
from singular.config.context import Context
from singular.remote.budget import NetworkBudget
from singular.remote.transport.git_process import Git
from singular.state.cleanup import work_folder
from singular.system.errors import SingularError, UsageError
from singular.system.files import open_regular, write_atomically
from singular.system.program import ARCHIVE_NAME, archive_path

MANIFEST = ".claude-plugin/plugin.json"
# The build refuses to make an archive of more than 2 MB.
MAX_ARCHIVE_BYTES = 32 * 1024 * 1024
MAX_UNPACKED_BYTES = 128 * 1024 * 1024
MAX_ARCHIVE_MEMBERS = 5000
_PAYLOAD_IN_ARCHIVE = "site-packages/singular/payload/"
_NEEDED = (MANIFEST, "hooks/hooks.json", ".mcp.json", "launch.py", "launch.sh")
_PLAIN_PATH = re.compile(r"\.?\w[\w.-]*(/\.?\w[\w.-]*)*")
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})([-+.\w]{0,40})")
_GIT_URL = re.compile(r"(?:git\+)?((?:https?|ssh|file)://.+|\w[\w.-]*@\w[\w.-]*:[^\s]+)")


class Release(NamedTuple):
    """One version. `files` is the whole plugin folder, and `origin` the path or URL that it came from."""

    version: str
    files: dict[str, bytes]
    origin: str


def version_order(version: str) -> tuple[int, int, int, bool, str]:
    """Sorts 1.10.0 after 1.9.0, and 2.0.0-rc1 before 2.0.0. Any other text sorts first."""
    match = _VERSION.fullmatch(version)
    if not match:
        return (-1, 0, 0, False, "")
    suffix = match[4].partition("+")[0]
    return (int(match[1]), int(match[2]), int(match[3]), not suffix, suffix)


def payload_files(archive: str) -> dict[str, bytes]:
    """The plugin folder that `archive` belongs in, itself included, by relative path with `/`."""
    with open_regular(archive) as file:
        data = file.read(MAX_ARCHIVE_BYTES + 1)
    if len(data) > MAX_ARCHIVE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_ARCHIVE_BYTES:,} bytes")
    content = zipfile.ZipFile(io.BytesIO(data))
    members = content.infolist()
    if len(members) > MAX_ARCHIVE_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over {MAX_ARCHIVE_MEMBERS:,} files or {MAX_UNPACKED_BYTES:,} bytes")
    if damaged := content.testzip():
        raise ValueError(f"{damaged} is damaged")
    names = [name for name in content.namelist() if name.startswith(_PAYLOAD_IN_ARCHIVE) and name[-1] != "/"]
    return {**{name.removeprefix(_PAYLOAD_IN_ARCHIVE): content.read(name) for name in names}, ARCHIVE_NAME: data}


def running_release() -> Release:
    """The archive that is running; or else the copy inside an installed package, or the source tree's."""
    copies = (os.path.abspath(f"{singular.__path__[0]}/{each}/{ARCHIVE_NAME}") for each in ("payload", "../../plugin"))
    if archive := archive_path() or next(filter(os.path.isfile, copies), None):
        return _read_archive(archive, archive)
    raise SingularError(f"this copy of Singular has no {ARCHIVE_NAME}", "build one with `python build/build.py`")


def release_from(context: Context, source: str) -> Release:
    """Read a release from an archive, a folder that holds one, or a git URL with an optional `#ref`."""
    if url := _GIT_URL.fullmatch(source.strip()):
        return _fetch(context, url[1])
    path = context.environment.expand(source)
    if not os.path.exists(path):
        raise SingularError(f"{path} does not exist", f"give --from a {ARCHIVE_NAME}, a clone or a git URL")
    if not os.path.isdir(path):
        return _read_archive(path, path)
    for archive in (os.path.join(path, ARCHIVE_NAME), os.path.join(path, "plugin", ARCHIVE_NAME)):
        if os.path.exists(archive):
            return _read_archive(archive, path)
    if os.path.exists(os.path.join(path, "HEAD")):
        return _fetch(context, path)
    raise SingularError(f"{path} holds no {ARCHIVE_NAME}", "give the file itself, or a clone of Singular")


def _read_archive(path: str, origin: str) -> Release:
    try:
        files = payload_files(path)
        if missing := [name for name in _NEEDED if name not in files]:
            raise ValueError(f"it has no {missing[0]}")
        if strange := [name for name in files if not _PLAIN_PATH.fullmatch(name)]:
            raise ValueError(f"it holds a file named {strange[0][:80]!r}")
        manifest = json.loads(files[MANIFEST])
        if not isinstance(manifest, dict) or manifest.get("name") != "singular":
            raise ValueError("it is another plugin")
        if not _VERSION.fullmatch(str(manifest.get("version"))):
            raise ValueError("it states no version")
    except (ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SingularError(f"{origin} is not a whole {ARCHIVE_NAME}: {error}", "get the file again") from error
    return Release(manifest["version"], files, origin)


def _fetch(context: Context, source: str) -> Release:
    url, _, ref = source.partition("#")
    # A token in the URL is neither shown nor remembered.
    origin = re.sub(r"^(https?://)[^/]*@", r"\1", source)
    if url.endswith(".pyz"):
        raise UsageError(f"{origin} is not a git repository", "download the file, and give --from its path")
    with NetworkBudget(context, in_terminal=True) as network:
        try:
            if not (url.startswith("file://") or os.path.isabs(url)):
                network.require_network(origin)
            git = Git(network, origin, credentials=True)
            git.run("fetch", "--depth=1", "--no-tags", "--progress", "--", url, ref or "HEAD")
            data = git.run("cat-file", "blob", f"FETCH_HEAD:plugin/{ARCHIVE_NAME}")
        except SingularError as error:
            advice = f"check that git can fetch it, or give --from a {ARCHIVE_NAME} on disk"
            raise SingularError(f"could not read plugin/{ARCHIVE_NAME}: {error.message}", advice) from error
        archive = os.path.join(network.enter_context(work_folder(context.environment)), ARCHIVE_NAME)
        write_atomically(archive, data, durable=False)
        return _read_archive(archive, origin)
