"""Where an administrator's settings for Claude Code are."""

from __future__ import annotations

import os
import sys

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}


def managed_folder() -> str:
    return _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")


def managed_files() -> list[str]:
    """Each overrides the ones before."""
    drop_ins = os.path.join(managed_folder(), "managed-settings.d")
    try:
        names = sorted(name for name in os.listdir(drop_ins) if name.endswith(".json") and name[0] != ".")
    except OSError:
        names = []
    return [os.path.join(managed_folder(), "managed-settings.json"), *(os.path.join(drop_ins, name) for name in names)]
