"""Finds the skill files under a root, by its layout. No file is read here, and every walk is bounded."""

from __future__ import annotations

import os
import time

from singular.skills.plugin_layout import roots_of_plugin
from singular.skills.skill import Root, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

MAX_DEPTH = 12
MAX_DEPTH_INSIDE_SKILL = 3
MAX_FILES = 100_000
# Folders with no skill in or above them; this is what stops a link to a whole disk.
MAX_EMPTY_FOLDERS = 20_000
_NEVER_ENTERED = ("node_modules", ".git", "__pycache__", ".venv")
_BUILD_OUTPUT = ("dist", "coverage")


class SkillFile:
    """A file that may be a skill, or a path that cannot be one, with `skipped` saying why."""

    __slots__ = ("in_build_output", "layout", "name", "path", "plugin", "root_number", "skipped", "unknown_to_host")

    def __init__(self, path: str, place: _Place, name: str, skipped: str = "") -> None:
        self.path = path
        self.root_number = place.root_number
        self.layout = place.layout
        self.name = place.prefix + name
        self.plugin = place.prefix[:-1]
        self.skipped = skipped
        self.unknown_to_host = ""
        self.in_build_output = False

    def fields(self) -> list[object]:
        return [getattr(self, name) for name in self.__slots__]

    @classmethod
    def from_fields(cls, fields: list[object]) -> SkillFile:
        found = cls.__new__(cls)
        for name, value in zip(cls.__slots__, fields):
            setattr(found, name, value)
        return found


class _Place:
    """A folder to look in. `parts` is its path below the root, and `below_skill` how far it is below a skill."""

    __slots__ = ("below_skill", "layout", "parts", "path", "prefix", "root_number")

    def __init__(self, path: str, root_number: int, layout: str, prefix: str) -> None:
        self.path = path
        self.root_number = root_number
        self.layout = layout
        self.prefix = f"{prefix}:" if prefix else ""
        self.parts: tuple[str, ...] = ()
        self.below_skill = 0

    def child(self, name: str, in_skill: bool) -> _Place:
        child = _Place(os.path.join(self.path, name), self.root_number, self.layout, self.prefix[:-1])
        child.parts, child.below_skill = (*self.parts, name), self.below_skill + 1 if in_skill else 0
        return child


def known_file(path: str, name: str, layout: str) -> SkillFile:
    """A file to read without a scan."""
    return SkillFile(path, _Place("", 0, layout, ""), name)


class Scan:
    """A walk of some roots. `stamps` covers every folder seen; a new skill could appear in `open_folders`.

    Folders in `known` are not entered. Past `deadline`, on the monotonic clock, or `most_files`, the scan stops.
    """

    def __init__(
        self,
        roots: list[Root],
        known: Container[str] = (),
        deadline: float = float("inf"),
        most_files: float = float("inf"),
    ) -> None:
        self._most_files = most_files
        self.files: list[SkillFile] = []
        self.stamps: dict[str, int] = {}
        self.open_folders: list[str] = []
        for number, root in enumerate(roots):
            self._walk(_Place(root.path, number, root.layout, root.prefix), known, deadline)

    def _walk(self, root: _Place, known: Container[str], deadline: float) -> None:
        """Walk breadth first, so that of two paths to a folder the shorter, which the host may know, is kept."""
        self._seen: dict[tuple[int, int], str] = {}
        limit = len(self.open_folders) + MAX_EMPTY_FOLDERS
        places = [root]
        for place in places:
            if time.monotonic() > deadline or len(self.files) > self._most_files:
                return
            if len(self.files) > MAX_FILES or len(self.open_folders) > limit:
                reason = f"the walk stopped at the limit of {MAX_FILES:,} files or {MAX_EMPTY_FOLDERS:,} other folders"
                self._skip(root, root.path, reason)
                return
            if not place.parts or place.path not in known:
                places += self._visit(place)

    def _skip(self, place: _Place, path: str, reason: str) -> None:
        self.files.append(SkillFile(path, place, os.path.basename(path), reason))

    def _entries(self, place: _Place) -> list[os.DirEntry[str]] | None:
        self.stamps[place.path] = stamp_of(place.path, settled=True)
        try:
            status = os.stat(place.path)
            first = self._seen.setdefault((status.st_dev, status.st_ino), place.path)
            if first != place.path and status.st_ino:
                self._skip(place, place.path, f"a second path to the folder {first}")
                return None
            with os.scandir(place.path) as entries:
                return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
        except (FileNotFoundError, NotADirectoryError):
            self.open_folders.append(place.path)
            if place.layout == "commands" and place.path.endswith(".md") and os.path.isfile(place.path):
                # A plugin's manifest may name one command's file in place of a folder.
                self.files.append(SkillFile(place.path, place, os.path.basename(place.path)[:-3]))
        except OSError as error:
            self._skip(place, place.path, f"the folder cannot be read: {error.strerror}")
        return None

    def _visit(self, place: _Place) -> list[_Place]:
        """Record the files of one folder, and return the folders to look in next."""
        entries = self._entries(place)
        if entries is None:
            return []
        names = [entry.name for entry in entries]
        is_direct_child = place.layout == "skills" and len(place.parts) == 1
        manifest = os.path.join(place.path, ".claude-plugin", "plugin.json")
        is_skill = self._take_skill_file(place, names)
        if is_direct_child and not place.prefix and ".claude-plugin" in names and os.path.isfile(manifest):
            self.stamps[manifest] = stamp_of(manifest, settled=True)
            roots = [root for root in roots_of_plugin(place.path, place.parts[0], {}, "") if root.path != place.path]
            return [_Place(root.path, place.root_number, root.layout, root.prefix) for root in roots]
        if place.layout == "single" or (place.parts and place.parts[-1] in _BUILD_OUTPUT and place.layout == "library"):
            return []
        in_skill = is_skill or place.below_skill > 0
        if not in_skill:
            self.open_folders.append(place.path)
        folders = [entry.name for entry in entries if self._visit_entry(place, entry, in_skill)]
        if folders and len(place.parts) == MAX_DEPTH:
            self._skip(place, place.path, f"folders more than {MAX_DEPTH} deep are not entered")
        if len(place.parts) == MAX_DEPTH or place.below_skill == MAX_DEPTH_INSIDE_SKILL:
            return []
        return [place.child(name, in_skill) for name in folders]

    def _take_skill_file(self, place: _Place, names: list[str]) -> bool:
        spellings = sorted(name for name in names if name.lower() == "skill.md")
        if not spellings or (not place.parts and place.layout in ("skills", "commands")):
            return False
        name = ":".join(place.parts) if place.layout == "commands" else os.path.basename(place.path)
        found = SkillFile(os.path.join(place.path, spellings[0]), place, name)
        found.in_build_output = place.layout == "library" and bool(place.parts) and name in _BUILD_OUTPUT
        if spellings[0] != "SKILL.md" and place.layout != "commands":
            found.unknown_to_host = f"the file is {spellings[0]}; a host may miss anything but SKILL.md"
        elif place.layout == "skills" and len(place.parts) > 1:
            found.unknown_to_host = "the folder is nested, and the host looks only one level down"
        elif place.layout == "skills" and place.parts == ("synced",) and not place.prefix:
            found.unknown_to_host = "the host reserves the folder name `synced` for an account's skills"
        self.files.append(found)
        return True

    def _visit_entry(self, place: _Place, entry: os.DirEntry[str], in_skill: bool) -> bool:
        """Record a loose Markdown file or a broken link; return whether the entry is a folder to enter."""
        if entry.is_symlink() and not os.path.exists(entry.path):
            if not in_skill:
                self._skip(place, entry.path, "a broken or circular link")
            return False
        if entry.is_dir():
            return entry.name not in _NEVER_ENTERED and not (in_skill and entry.is_symlink())
        if not in_skill and entry.name.lower().endswith(".md"):
            if place.layout in ("library", "commands"):
                self.files.append(SkillFile(entry.path, place, ":".join((*place.parts, entry.name[:-3]))))
            elif not place.parts and entry.name.lower() != "readme.md":
                self._skip(place, entry.path, "a loose file; the host needs it as FOLDER/SKILL.md")
        return False
