"""Inspects a skill's folder before it is installed. With no finding, it is only prose."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from singular.skills.frontmatter import decode
from singular.trust.file_kinds import AGENTS_FILE, kind_of, refused_host_config
from singular.trust.hidden import hidden_character
from singular.trust.live_forms import shell_forms
from singular.trust.mentions import NAMED_PLACEHOLDER, PLACEHOLDER, file_mentions, imports_from_elsewhere
from singular.trust.sanitizer import sanitize_line
from singular.trust.strict_frontmatter import (
    ALLOWED_TOOLS,
    SETTING_VALUES,
    NotUnderstoodError,
    capability,
    is_setting,
    strict_fields,
)
from singular.trust.tree import (
    EXECUTABLE,
    MAX_DOCUMENT_BYTES,
    SKILL_FILE,
    File,
    colliding_paths,
    content_hash,
    file_hash,
    folded,
    overlong_name,
    skill_file,
    unsafe_path,
)

SCRIPTS, SETTINGS, REFUSED = "scripts", "settings", "refused"
# A file, and a key in it or in its frontmatter, through which some host gives a skill more than text.
Grant = tuple[str, str]
_RUNNABLE = {"script": "a script", "binary": "a binary that may hold code"}


class Finding(NamedTuple):
    """A risk in a file. `tier` is REFUSED, or the consent that it needs. `line` 0 is the whole file.

    `digest` is that of the file, or of the value of `key`, for telling whether consent still holds.
    """

    tier: str
    path: str
    reason: str
    line: int = 0
    key: str = ""
    digest: str = ""

    def __str__(self) -> str:
        return f"{sanitize_line(self.path, 240)}{f':{self.line}' if self.line else ''}: {self.reason}"


def inspect_folder(files: Sequence[File], grants: Sequence[Grant] = ()) -> list[Finding]:
    findings = unwritable(files)
    if not skill_file(files):
        findings.append(Finding(REFUSED, "SKILL.md", "missing, or not a regular file"))
    folded_paths = [folded(file.path) for file in files]
    for file in files:
        findings += _inspect_file(file, folded_paths)
        findings += [one for path, key in grants if _is_at(file, path) and (one := _grant(file, key))]
    return findings


def _is_at(file: File, path: str) -> bool:
    return f"/{folded(file.path)}".endswith(f"/{folded(path)}")


def _grant(file: File, key: str) -> Finding | None:
    """A finding if the file has the key, or may have it: what is not understood counts as having it."""
    text = decode(file.data[:MAX_DOCUMENT_BYTES]).replace("\r\n", "\n")
    try:
        if _is_at(file, SKILL_FILE):
            line, value = strict_fields(text).get(key, (0, None))
            return _keyed(SCRIPTS, file.path, key, line, value) if line else None
        if key not in strict_fields(f"---\n{text.removeprefix('---').strip()}\n---\n") and "\n---" not in text:
            return None
    except NotUnderstoodError:
        pass
    return Finding(SCRIPTS, file.path, f"may ask the host for {key}", key=key, digest=content_hash([file]))


def _keyed(tier: str, path: str, key: str, line: int, value: object) -> Finding:
    shown = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    reason = f"{capability(key) or key}: {sanitize_line(shown.lower() if isinstance(value, bool) else shown, 1000)}"
    return Finding(tier, path, reason, line, key, file_hash(ascii(value).encode()))


def unwritable(files: Sequence[File]) -> list[Finding]:
    """The files that cannot be written to a disk or a pack."""
    findings = [Finding(REFUSED, file.path, f"unsafe path: {why}") for file in files if (why := unsafe_path(file.path))]
    collisions = colliding_paths([file.path for file in files])
    findings += [
        Finding(REFUSED, path, "collides with another path when letter case is ignored") for path in collisions
    ]
    links = {"link": "a symlink", "submodule": "a submodule"}
    return findings + [Finding(REFUSED, file.path, links[kind]) for file in files if (kind := kind_of(file)) in links]


def _inspect_file(file: File, folded_paths: Sequence[str]) -> Iterator[Finding]:
    kind = kind_of(file)
    if meaning := refused_host_config(file.path):
        yield Finding(REFUSED, file.path, meaning)
    if why := overlong_name(file.path):
        yield Finding(REFUSED, file.path, why)
    if reason := _RUNNABLE.get(kind, "has the exec bit" if file.mode == EXECUTABLE else ""):
        yield Finding(SCRIPTS, file.path, reason, digest=content_hash([file]))
    name = folded(file.path).rpartition("/")[2]
    host_loads = name in ("skill.md", AGENTS_FILE)
    if host_loads and len(file.data) > MAX_DOCUMENT_BYTES:
        yield Finding(REFUSED, file.path, f"larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    elif host_loads and file.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield Finding(REFUSED, file.path, "saved as UTF-16; hosts read only UTF-8")
    elif host_loads or kind in ("document", "script"):
        text = decode(file.data)
        if hidden := hidden_character(text, in_code=kind == "script" and not host_loads):
            yield Finding(REFUSED, file.path, f"hidden or bidirectional text ({hidden[1]})", hidden[0])
        if name == AGENTS_FILE:
            yield from _inspect_imports(file.path, text, folded_paths)
        elif host_loads:
            yield from _inspect_skill(file.path, text)


def _inspect_skill(path: str, text: str) -> Iterator[Finding]:
    try:
        fields = strict_fields(text)
    except NotUnderstoodError as error:
        fields = {}
        yield Finding(REFUSED, path, f"frontmatter that the host may read differently: {error}", error.line)
    for key, (line, value) in fields.items():
        if capability(key) == ALLOWED_TOOLS:
            yield _keyed(SCRIPTS, path, key, line, value)
        elif is_setting(key, value):
            yield _keyed(SETTINGS, path, key, line, value)
        elif capability(key) in SETTING_VALUES:
            yield Finding(
                REFUSED, path, f"a value of the capability key {capability(key)} that is not understood", line
            )
        elif capability(key):
            yield Finding(REFUSED, path, f"the capability key {capability(key)}", line)
        # YAML's escapes can spell what the file's own bytes do not hold.
        if "\\" in text and (hidden := hidden_character("\n".join(_strings(value)))):
            yield Finding(REFUSED, path, f"hidden or bidirectional text in the frontmatter ({hidden[1]})", line)
    # The frontmatter is searched too, since the host may take some of it for the body. That body starts straight
    # after the closing dashes, where no space need follow.
    text = text.replace("---", "--- ", 2) if text.startswith("---") else text
    yield from _first(shell_forms(text), path, text, "a shell command that runs when it loads")
    mentions = file_mentions(text, NAMED_PLACEHOLDER if "arguments" in fields else PLACEHOLDER)
    yield from _first(mentions, path, text, "an @file mention that attaches a file when it loads")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _inspect_imports(path: str, text: str, folded_paths: Sequence[str]) -> Iterator[Finding]:
    yield from _first(imports_from_elsewhere(text), path, text, "an @ import of a file outside its folder")
    folder, text = folded(path).removesuffix(AGENTS_FILE), folded(text).replace("\\ ", " ")
    names = sorted({other[len(folder) :].partition("/")[0] for other in folded_paths if other.startswith(folder)})
    found = (position for name in names if (position := text.find(f"@{name}")) >= 0)
    yield from _first(found, path, text, "an @ import of a bundled file, which could import any other")


def _first(positions: Iterator[int], path: str, text: str, reason: str) -> Iterator[Finding]:
    if (position := next(positions, None)) is not None:
        yield Finding(REFUSED, path, reason, text.count("\n", 0, position) + 1)
