"""Other versions of Singular, and repositories that publish them."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from functools import cache

import pytest

from singular import __version__
from singular.setup.release import payload_files
from support.sandbox import PYTHON, REPOSITORY, write

PAYLOAD = "site-packages/singular/payload/"
NEWER, NEWEST, OLDER = "98.9.0", "98.10.0", "0.0.1"
FIRST_RELEASE = "ce5d7d0"


def archive_as(box, version, changes=None):
    """The built archive under another version number, with the members in `changes` replaced."""
    path = box.root / f"release {version}" / "singular.pyz"
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(box.archive) as built, zipfile.ZipFile(path, "w") as other:
        for member in built.infolist():
            data = built.read(member)
            if member.filename in ("site-packages/singular/__init__.py", PAYLOAD + ".claude-plugin/plugin.json"):
                data = data.replace(f'"{__version__}"'.encode(), f'"{version}"'.encode())
            if member.filename not in (changes or {}):
                other.writestr(member, data)
        for name, data in (changes or {}).items():
            other.writestr(name, data, zipfile.ZIP_DEFLATED)
    return path


def first_release(box):
    """The first release's archive, in its whole plugin folder, taken from this repository's history."""
    folder = box.root / "first release"
    for name, data in _first_release_files().items():
        write(folder / name, data)
    return folder / "singular.pyz"


@cache
def _first_release_files():
    packed = subprocess.run(
        ["git", "archive", "--format=zip", "-0", f"{FIRST_RELEASE}:plugin"], cwd=REPOSITORY, capture_output=True
    )
    if packed.returncode:
        reason = f"the commit {FIRST_RELEASE} is not in this clone; `git fetch --unshallow` gets it"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with zipfile.ZipFile(io.BytesIO(packed.stdout)) as files:
        return {name: files.read(name) for name in files.namelist() if not name.endswith("/")}


def commit_all(box, folder=None):
    """Make `folder`, or else the project, a repository that holds all its files."""
    for words in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", "Start"]):
        git(box, folder or box.project, *words)


def git(box, folder, *words):
    identity = ["-c", "user.name=Tests", "-c", "user.email=tests@example.invalid"]
    subprocess.run(
        ["git", *identity, *map(str, words)], cwd=folder, env=box.environment(), check=True, capture_output=True
    )


def publish(box, archive):
    """Commit `archive` to a repository laid out as Singular's own, and return that repository."""
    repository = box.root / "upstream"
    for name, data in payload_files(str(archive)).items():
        write(repository / "plugin" / name, data)
    shutil.copytree(REPOSITORY / ".claude-plugin", repository / ".claude-plugin", dirs_exist_ok=True)
    git(box, repository, "init", "-q")
    git(box, repository, "add", "-A")
    git(box, repository, "commit", "-qm", "Release")
    return repository


def run_archive(box, archive, *words, flags=()):
    command = [PYTHON, *flags, str(archive), *map(str, words)]
    return subprocess.run(command, env=box.environment(), cwd=box.project, capture_output=True, text=True, timeout=120)


def version_in(folder):
    """The version of a plugin folder, which must be whole; None if it is not there."""
    if not folder.exists():
        return None
    assert all(
        (folder / name).read_bytes() == data for name, data in payload_files(str(folder / "singular.pyz")).items()
    )
    return json.loads((folder / ".claude-plugin" / "plugin.json").read_text())["version"]


def files_below(folder, skip=()):
    paths = (path for path in folder.rglob("*") if not any(part in path.parts for part in skip))
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


def leftovers(box):
    """The temporary files and work folders that a command has left behind."""
    names = ("*.singular-tmp", "plugin.work", "plugin.swap", "plugin.spare")
    return [path for name in names for path in box.home.rglob(name)] + list((box.root / "tmp").iterdir())
