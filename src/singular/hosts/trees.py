"""Swapping and removing whole folders. The platform branches for that live here."""

from __future__ import annotations

import os
import shutil
import stat
import sys

_CURRENT_DIRECTORY = -100
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS.


def exchange(first: str, second: str, spare: str) -> None:
    """Swap two folders: in one step where the system can, and otherwise with `first` resting at `spare`."""
    if not _exchange_at_once(os.fsencode(first), os.fsencode(second)):
        os.rename(first, spare)
        try:
            os.rename(second, first)
        except OSError:
            os.rename(spare, first)
            raise
        os.rename(spare, second)


def _exchange_at_once(first: bytes, second: bytes) -> bool:
    if os.name != "posix":
        return False
    try:
        import ctypes

        system = ctypes.CDLL(None)
        if sys.platform == "darwin":
            failed = system.renamex_np(first, second, _SWAP)
        else:
            failed = system.renameat2(_CURRENT_DIRECTORY, first, _CURRENT_DIRECTORY, second, _SWAP)
    except (ImportError, AttributeError, OSError):
        return False
    return not failed


def remove_tree(path: str) -> None:
    """Remove a file, link or folder if it is there. Links are not followed."""
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    elif os.path.isdir(path):
        try:
            shutil.rmtree(path)
        except PermissionError:
            _make_writable(path)
            shutil.rmtree(path)


def _make_writable(root: str) -> None:
    os.chmod(root, stat.S_IRWXU)
    for folder, folders, files in os.walk(root):
        for path in (os.path.join(folder, name) for name in folders + files):
            if not os.path.islink(path):
                os.chmod(path, stat.S_IRWXU)


def remove_if_empty(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        pass
