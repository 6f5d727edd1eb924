"""Paths above and below one another, and the git checkouts around them, found without running git."""

from __future__ import annotations

import os

from singular.system.files import names_in, read_bytes

_MAX_POINTER_BYTES = 8192


def is_within(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies below it. Both must be resolved already."""
    path, directory = os.path.normcase(path), os.path.normcase(directory)
    return path == directory or path.startswith(directory.rstrip(os.sep) + os.sep)


def ancestors(directory: str) -> list[str]:
    """`directory` and its parents, nearest first."""
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def repository_root(directory: str) -> str | None:
    return next((folder for folder in ancestors(directory) if os.access(os.path.join(folder, ".git"), os.F_OK)), None)


def _pointed_at(file: str, prefix: str = "") -> str | None:
    """The real path in one of git's one-line files, which may be relative to the file's folder."""
    try:
        line = os.fsdecode(read_bytes(file, _MAX_POINTER_BYTES)).rstrip("\r\n")
        target = os.path.join(os.path.dirname(file), line[len(prefix) :])
        return os.path.realpath(target) if line.startswith(prefix) and line != prefix else None
    except (OSError, ValueError):
        return None


def _common_dir(checkout: str) -> str:
    """The git folder that all the checkouts share."""
    own = os.path.join(checkout, ".git")
    linked = _pointed_at(own, "gitdir: ")
    return (_pointed_at(os.path.join(linked, "commondir")) or linked) if linked else own


def main_checkout(checkout: str) -> str | None:
    """The checkout that a linked worktree was made from; None for any other, and for a bare repository's."""
    folder, name = os.path.split(_common_dir(checkout))
    return folder if name == ".git" and folder != checkout else None


def all_checkouts(checkout: str) -> list[str]:
    """The main checkout and every linked worktree of its repository; for a submodule, its superproject's too."""
    common = _common_dir(checkout)
    owner, found, _ = (common + os.sep).partition(f"{os.sep}.git{os.sep}")
    folders = [owner] if found else []
    for git_dir in {common, *(os.path.join(folder, ".git") for folder in folders)}:
        listed = os.path.join(git_dir, "worktrees")
        pointers = [_pointed_at(os.path.join(listed, name, "gitdir")) for name in names_in(listed)]
        folders += [os.path.dirname(pointer) for pointer in pointers if pointer]
    return folders
