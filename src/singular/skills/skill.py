"""The records of a skill and of the root that it was found under."""

from __future__ import annotations

import marshal
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_SKILL_BYTES = 2 * 1024 * 1024
# The newest that every supported Python reads: several may share one cache.
MARSHAL_VERSION = 4
BUILT_IN_FORMATS = ("claude", "codex", "persona", "custom")


class Root:
    """A folder that holds skills.

    `layout` says how it is walked, and how its skills get their names:
      "skills"    a skill in each folder one level down, named after that folder
      "commands"  Markdown files at any depth, named after their paths
      "single"    the root is itself one skill
      "named"     SKILL.md files at any depth, which must have frontmatter and are named by it; a host may want less
      "library"   whatever the format registry takes for a skill

    `origin` is "managed", "user", "project", "plugin" or "library". `prefix` is a plugin's part of its skills' names.
    `off` says why the whole root is not in use, and `by_file` that the model has to read its skills as files. `entry`
    is a library folder's entry in the config.
    """

    def __init__(self, path: str, layout: str, origin: str, prefix: str = "", off: str = "") -> None:
        self.path = path
        self.layout = layout
        self.origin = origin
        self.prefix = prefix
        self.off = off
        self.by_file = layout in ("library", "named")
        self.entry: dict[str, Any] = {}
        self.rank = 0

    @property
    def confirmed(self) -> bool:
        """False for a folder that a model added and the user has not confirmed."""
        return bool(self.entry.get("confirmed", True))


class _StoredFields:
    """What the index stores of a skill, in this order."""

    name: str
    path: str
    # The name of its real folder, if it differs: the host may know the same file by that name.
    other_name: str = ""
    # The frontmatter's name, and the plugin that it comes with: a host's rules go by these too.
    alias: str = ""
    plugin: str = ""
    description: str = ""
    tags: list[str]
    # What its author declares of when it applies.
    phrases: list[str]
    file_patterns: list[str]
    format_id: str = "claude"
    name_source: str = "directory"
    unknown_to_host: bool = False
    paths_only: bool = False
    # What some hosts refuse a skill for: its frontmatter's syntax, and the systems that it says it is for.
    has_invalid_yaml: bool = False
    platforms: list[str]
    skipped: str
    turned_off: bool = False
    warnings: list[str]
    stamp: int = 0
    # The audit settings that were applied, and what they found.
    audit: tuple[str, str] = ("", "")
    root_number: int = 0


class Skill(_StoredFields):
    """One skill's record. `skipped` says why the file can never be used, and `excluded` why it is not used now."""

    root: Root
    excluded = ""
    shadowed_by: Skill | None = None

    def __init__(self, name: str, path: str, skipped: str = "") -> None:
        self.name, self.path, self.skipped = name, path, skipped
        self.tags, self.phrases, self.file_patterns, self.warnings, self.platforms = [], [], [], [], []

    def packed(self) -> bytes:
        return marshal.dumps(tuple(getattr(self, name) for name in _StoredFields.__annotations__), MARSHAL_VERSION)

    @classmethod
    def unpacked(cls, record: bytes, roots: list[Root]) -> Skill:
        skill = cls.__new__(cls)
        skill.__dict__.update(zip(_StoredFields.__annotations__, marshal.loads(record)))
        skill.root = roots[skill.root_number]
        return skill

    @property
    def format(self) -> str:
        return self.format_id if self.format_id in BUILT_IN_FORMATS else "custom"

    @property
    def by_file(self) -> bool:
        """Whether the model must read the file, since the host may not know the name."""
        # A plugin in a project's skills folder loads only in a trusted start folder, and in the managed one never.
        may_not_load = bool(self.plugin) and self.root.origin in ("project", "managed")
        return self.root.by_file or self.unknown_to_host or self.paths_only or may_not_load

    @property
    def relative_path(self) -> str:
        return self.path[len(self.root.path) :].lstrip(os.sep).replace(os.sep, "/")

    def summary(self) -> dict[str, Any]:
        """The public JSON form, as `skills list` and `skills__list` give it."""
        summary = {
            "name": self.name,
            "description": self.description,
            "sourcePath": self.path,
            "folder": self.root.path,
            "tags": self.tags,
            "format": self.format,
            "formatId": self.format_id,
            "nameSource": self.name_source,
        }
        return {key: value for key, value in summary.items() if value}


def stamp_of(path: str, *, settled: bool = False) -> int:
    """A number that changes when the file or folder does; -1 if there is none.

    File times tick coarsely, so a second change within one tick may keep the stamp. With `settled`, a path that
    changed within the last tick gets 0, which matches no later stamp.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return -1
    if settled:
        tick = 20_000_000 if status.st_mtime_ns % 1_000_000_000 else 2_000_000_000
        if abs(time.time_ns() - status.st_mtime_ns) < tick:
            return 0
    return (status.st_mtime_ns * 31 + status.st_ctime_ns + status.st_size * 8191 + status.st_ino) & 0x3FFFFFFFFFFFFFFF
