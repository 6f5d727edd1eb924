"""Removing folders, with a failure reported rather than passed over."""

from __future__ import annotations

import os

from singular.system import trees


def remove_tree(path: str) -> None:
    """Remove a file, link or folder if it is there. Links are not followed."""
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    elif os.path.isdir(path):
        trees.remove_tree(path)
        if os.path.isdir(path):
            os.rmdir(path)


def remove_if_empty(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        pass
