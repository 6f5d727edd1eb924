"""What `skills__get` and `skills get` return: one skill in full, or one of its bundled files."""

from __future__ import annotations

import base64
import os
from typing import Any

from singular.serving.invoke.definition import read_definition
from singular.serving.served_skills import ServedSkills
from singular.skills.skill import Skill
from singular.system.errors import SingularError, describe_os_error
from singular.system.files import read_bytes
from singular.system.paths import is_within
from singular.system.text import one_line

# The largest real skill has 187 files.
MAX_LISTED_FILES = 500
MAX_WALKED_ENTRIES = 5000
MAX_FILE_BYTES = 1024 * 1024
MAX_SAME_NAME = 20
_NOT_LISTED = ("node_modules", "__pycache__")


def details(served: ServedSkills, skill: Skill, *, raw: bool) -> dict[str, Any]:
    definition, bundle = read_definition(skill), Bundle(served, skill)
    files, complete = bundle.names()
    same_name = [
        {"sourcePath": other.path, "folder": other.root.path}
        for other in served.library.named(skill.name)
        if other.path != skill.path and (other.shadowed_by or not other.excluded)
    ]
    payload = {
        **skill.summary(),
        **definition.options,
        "extra": definition.extra or None,
        "body": definition.body,
        "raw": definition.raw if raw else None,
        "scriptsDir": (definition.scripts_dir or None) if skill.root.confirmed else None,
        "files": files,
        "filesTruncated": None if complete else True,
        "shadowedBy": skill.shadowed_by.path if skill.shadowed_by else None,
        "namesakes": same_name[:MAX_SAME_NAME] or None,
        "note": None if skill.root.confirmed else f"Text only: {bundle.unavailable}.",
    }
    return {key: value for key, value in payload.items() if value is not None}


class Bundle:
    """The files in a SKILL.md's folder, less dot files and links out of it. `unavailable` says why it has none."""

    def __init__(self, served: ServedSkills, skill: Skill) -> None:
        self._skill = skill
        self._folder = os.path.realpath(os.path.dirname(skill.path))
        self.unavailable = ""
        if not skill.root.confirmed:
            self.unavailable = "a model added its folder, and the user has not confirmed it with `singular folders add`"
        elif not _is_skill_file(skill.path):
            self.unavailable = "only a skill in a SKILL.md has them"
        # A skill that is excluded must not be read as a file of the skill around it.
        around = os.path.dirname(skill.path) + os.sep
        paths = [path for path in served.withheld_paths if path.startswith(around) and path != skill.path]
        self._withheld = [os.path.realpath(os.path.dirname(path)) for path in paths if _is_skill_file(path)]

    def names(self, most: int = MAX_LISTED_FILES) -> tuple[list[str], bool]:
        """The files' relative paths, with `/`, and whether the list is complete. A limit cuts the deepest first."""
        found: list[str] = []
        folders, seen = [] if self.unavailable else [""], 0
        for folder in folders:
            for entry in _entries(os.path.join(self._folder, folder)):
                seen, name = seen + 1, folder + entry.name
                if seen > MAX_WALKED_ENTRIES:
                    return sorted(found), False
                if entry.is_dir(follow_symlinks=False):
                    folders += [] if entry.name in _NOT_LISTED else [name + "/"]
                elif name != os.path.basename(self._skill.path) and self.real_path(name):
                    if len(found) == most:
                        return sorted(found), False
                    found.append(name)
        return sorted(found), True

    def read(self, name: str) -> dict[str, Any]:
        refusal = f"File not available: {one_line(name, 200)}"
        if self.unavailable:
            raise SingularError(refusal, f"this skill gives no bundled files: {self.unavailable}")
        path = self.real_path(name)
        if not path:
            raise SingularError(refusal, "give one of the skill's `files`: no dot file, or link out of its folder")
        try:
            data = read_bytes(path, MAX_FILE_BYTES)
        except OSError as error:
            raise SingularError(refusal, describe_os_error(error)) from error
        described = {"name": self._skill.name, "file": name, "path": path, "size": len(data)}
        try:
            return {**described, "content": data.decode("utf-8-sig")}
        except UnicodeDecodeError:
            return {**described, "encoding": "base64", "content": base64.b64encode(data).decode()}

    def gives(self, name: str) -> bool:
        """Whether `read` would return this file."""
        path = "" if self.unavailable else self.real_path(name)
        return bool(path) and os.path.getsize(path) <= MAX_FILE_BYTES

    def real_path(self, name: str) -> str:
        """The real path of a bundled file, or "" if it may not be read."""
        path = os.path.join(self._folder, name)
        if os.path.isabs(name) or os.path.splitdrive(name)[0] or _has_dot_name(name) or not os.path.isfile(path):
            return ""
        real = os.path.realpath(path)
        inside = is_within(real, self._folder) and not _has_dot_name(os.path.relpath(real, self._folder))
        return real if inside and not any(is_within(real, folder) for folder in self._withheld) else ""


def _is_skill_file(path: str) -> bool:
    return os.path.basename(path).lower() == "skill.md"


def _has_dot_name(path: str) -> bool:
    return any(part.startswith(".") and part != "." for part in path.replace(os.sep, "/").split("/"))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry in entries if not entry.name.startswith(".")), key=lambda entry: entry.name)
    except OSError:
        return []
