"""One skill as MCP's skills extension gives it: a URI, its frontmatter, and its files byte for byte."""

from __future__ import annotations

import base64
import hashlib
import json
import mimetypes
import os
import re
from typing import Any
from urllib.parse import quote

from singular.serving.details import Bundle
from singular.serving.served_skills import NotServedError, ServedSkills
from singular.skills.skill import MAX_SKILL_BYTES, Skill
from singular.skills.yaml_subset import YamlError, read_yaml
from singular.system.errors import describe_os_error
from singular.system.files import read_bytes

SCHEME = "skill://"
SKILL_FILE = "SKILL.md"
# What the extension says that every host accepts.
MAX_PUBLISHED_FILES, MAX_PUBLISHED_BYTES = 512, 16 * 1024 * 1024
# The limits of the Agent Skills specification, and of the official SDK's parser.
_MAX_NAME_CHARS, _MAX_DESCRIPTION_CHARS, _MAX_FRONTMATTER_CHARS = 64, 1024, 65_000
_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
# What YAML forbids, or its readers differ on: some characters, the marks between documents, a tab at a line's start.
_DOUBTFUL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|^(?:(?:---|\.\.\.)\s|[ -]*\t)", re.M)
_TYPES = mimetypes.types_map | {".md": "text/markdown"}


class PublishedSkill:
    """Raises NotServedError for a skill that a host would have to reject. `root` is the URI of its folder."""

    def __init__(self, served: ServedSkills, skill: Skill) -> None:
        self._skill, bundle = skill, Bundle(served, skill)
        self._document = self._bytes(skill.path, MAX_SKILL_BYTES)
        self.frontmatter = self._checked_frontmatter()
        name = self.frontmatter["name"]
        if re.search(r"[/\\]|^\.+$", skill.name):
            raise self._refusal("its name cannot be part of a URI")
        # The first segment is always the name that Singular knows it by, and the last has to be the frontmatter's.
        self.root = SCHEME + (name if name == skill.name else f"{_quoted(skill.name)}/{name}")
        names, is_complete = bundle.names(MAX_PUBLISHED_FILES - 1)
        # Hosts refuse a backslash in a path.
        self._paths = {
            one: path for one in names if one != SKILL_FILE and "\\" not in one and (path := bundle.real_path(one))
        }
        try:
            self.size = len(self._document) + sum(map(os.path.getsize, self._paths.values()))
        except OSError as error:
            raise self._refusal(describe_os_error(error)) from None
        if not is_complete or self.size > MAX_PUBLISHED_BYTES:
            raise self._refusal(f"it has over {MAX_PUBLISHED_FILES} files or {MAX_PUBLISHED_BYTES >> 20} MiB")

    @property
    def files(self) -> list[str]:
        return [SKILL_FILE, *self._paths]

    def uri(self, path: str) -> str:
        return f"{self.root}/{_quoted(path)}"

    def entry(self) -> dict[str, Any]:
        resources = [
            {"uri": self.uri(path), "digest": f"sha256:{hashlib.sha256(data).hexdigest()}", "size": len(data)}
            for path, data in zip(self.files, map(self._content, self.files))
        ]
        return {"uri": self.uri(SKILL_FILE), "frontmatter": self.frontmatter, "resources": resources}

    def read(self, path: str) -> dict[str, Any]:
        if path not in self.files:
            raise NotServedError(f"{self.uri(path)} is not one of that skill's files")
        data, uri = self._content(path), self.uri(path)
        try:
            return {"uri": uri, "mimeType": _type_of(path) or "text/plain", "text": data.decode()}
        except UnicodeDecodeError:
            blob = base64.b64encode(data).decode()
            return {"uri": uri, "mimeType": _type_of(path) or "application/octet-stream", "blob": blob}

    def children(self, folder: str) -> list[dict[str, Any]]:
        start, found = f"{folder}/" if folder else "", {}
        for path in (path for path in self.files if path.startswith(start)):
            name, is_folder, _ = path[len(start) :].partition("/")
            kind = "inode/directory" if is_folder else _type_of(name)
            found[name] = {"uri": self.uri(start + name), "name": _valid(name), **({"mimeType": kind} if kind else {})}
        if not found:
            raise NotServedError(f"{self.uri(folder)} is not one of that skill's folders")
        if not folder:
            found[SKILL_FILE].update({key: self.frontmatter[key] for key in ("name", "description")})
        return list(found.values())

    def _content(self, path: str) -> bytes:
        return self._document if path == SKILL_FILE else self._bytes(self._paths[path], MAX_PUBLISHED_BYTES)

    def _bytes(self, path: str, limit: int) -> bytes:
        try:
            return read_bytes(path, limit)
        except OSError as error:
            raise self._refusal(describe_os_error(error)) from None

    def _checked_frontmatter(self) -> dict[str, Any]:
        """The frontmatter as a host will read it, and compare it: by YAML 1.2, with none of Singular's leniency."""
        try:
            block = _FRONTMATTER.match(self._document.decode().replace("\r\n", "\n"))
            if not block or len(block[1]) > _MAX_FRONTMATTER_CHARS or _DOUBTFUL.search(block[1]):
                raise self._refusal(
                    "its frontmatter is missing, too long, or has a control character or a stray tab or marker"
                )
            fields, unusual = read_yaml(block[1], core_schema=True)
            json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
        except UnicodeError:
            raise self._refusal("it is not all UTF-8") from None
        except (YamlError, ValueError) as error:
            raise self._refusal(f"its frontmatter is not valid YAML, or not JSON: {error}") from None
        if unusual or not isinstance(fields, dict):
            raise self._refusal(f"its frontmatter has {' and '.join(unusual) or 'no keys'}")
        name, description = fields.get("name"), fields.get("description")
        if not isinstance(name, str) or not isinstance(description, str):
            raise self._refusal("its frontmatter needs a name and a description, both of them text")
        if len(name) > _MAX_NAME_CHARS or not _NAME.fullmatch(name):
            raise self._refusal(f"its name is not 1 to {_MAX_NAME_CHARS} lower-case letters, digits and single hyphens")
        if not description.strip() or len(description) > _MAX_DESCRIPTION_CHARS:
            raise self._refusal(f"its description is not 1 to {_MAX_DESCRIPTION_CHARS:,} characters")
        return fields

    def _refusal(self, cause: str) -> NotServedError:
        return NotServedError(f"{self._skill.name} is not served as a skill: {cause}", "skills__get gives it")


def _quoted(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _valid(name: str) -> str:
    return name.encode("utf-8", "replace").decode()


def _type_of(path: str) -> str:
    return _TYPES.get(os.path.splitext(path)[1].lower(), "")
