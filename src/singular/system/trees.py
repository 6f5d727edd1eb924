"""Removing a folder of ours."""

from __future__ import annotations

import os
import shutil
import stat


def remove_tree(path: str) -> None:
    """Read-only files go too, as far as that can be done."""
    shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, _, names in os.walk(path):
            for entry in (folder, *(os.path.join(folder, name) for name in names)):
                try:
                    if not os.path.islink(entry):
                        os.chmod(entry, stat.S_IRWXU)
                except OSError:
                    pass
        shutil.rmtree(path, ignore_errors=True)
