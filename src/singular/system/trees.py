"""Removing and swapping whole folders."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from contextlib import suppress

# AT_FDCWD on Linux, and the flag that makes a rename an exchange.
_CURRENT_DIRECTORY, _EXCHANGE = -100, 2


def remove_tree(path: str) -> None:
    """Remove as much of a folder as possible, read-only files included. It never fails."""
    shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, _, names in os.walk(path):
            for entry in (folder, *(os.path.join(folder, name) for name in names)):
                with suppress(OSError):
                    if not os.path.islink(entry):
                        os.chmod(entry, stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)


def remove_path(path: str) -> None:
    """Remove a file, link or folder if it is there; an OSError if any of it stays. Links are not followed."""
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    elif os.path.isdir(path):
        remove_tree(path)
        if os.path.isdir(path):
            os.rmdir(path)


def remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def swap(new: str, target: str, spare: str) -> None:
    """Exchange `new` and `target`, atomically where possible. Either may be missing. `spare` is an unused path."""
    if not os.path.lexists(target):
        os.rename(new, target)
    elif not os.path.lexists(new):
        os.rename(target, new)
    elif not _exchange(os.fsencode(new), os.fsencode(target)):
        os.rename(target, spare)
        os.rename(new, target)
        os.rename(spare, new)


def _exchange(first: bytes, second: bytes) -> bool:
    if sys.platform == "win32":
        return False
    try:
        import ctypes

        system = ctypes.CDLL(None)
        if hasattr(system, "renamex_np"):  # macOS
            return not system.renamex_np(first, second, _EXCHANGE)
        return not system.renameat2(_CURRENT_DIRECTORY, first, _CURRENT_DIRECTORY, second, _EXCHANGE)
    except (ImportError, OSError, AttributeError):
        return False
