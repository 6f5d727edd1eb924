"""Inspecting a skill's folder before it is installed. No finding means that it is prose."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from singular.skills.frontmatter import Frontmatter, decode, split_frontmatter
from singular.trust.capabilities import ALLOWED_TOOLS, capability
from singular.trust.file_kinds import host_config, kind_of
from singular.trust.hidden import hidden_character
from singular.trust.live_forms import file_forms, shell_forms
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import EXECUTABLE, MAX_DOCUMENT_BYTES, File, colliding_paths, folded, skill_file, unsafe_path

NEEDS_CONSENT, REFUSED = "scripts", "refused"

_ODD_LINE_END = re.compile("\r(?!\n)|[\x0b\x0c\x85\u2028\u2029\ufeff]")
_ANY_KEY = re.compile(r"""^[ \t]*["']?([\w-]{1,40})["']?[ \t]*:""", re.M)


class Finding(NamedTuple):
    """`tier` is NEEDS_CONSENT, which `--allow-scripts` overrides, or REFUSED. `line` is 0 for the whole file."""

    tier: str
    path: str
    reason: str
    line: int = 0

    def __str__(self) -> str:
        return f"{sanitize_line(self.path, 240)}{f':{self.line}' if self.line else ''}: {self.reason}"


def inspect_folder(files: Sequence[File]) -> list[Finding]:
    findings = unwritable(files)
    if not skill_file(files):
        findings.append(Finding(REFUSED, "SKILL.md", "missing, or not a regular file"))
    for file in files:
        findings += _inspect_file(file)
    return findings


def unwritable(files: Sequence[File]) -> list[Finding]:
    """What cannot be put on a disk or in a pack at all."""
    findings = [Finding(REFUSED, file.path, f"unsafe path: {why}") for file in files if (why := unsafe_path(file.path))]
    collisions = colliding_paths([file.path for file in files])
    findings += [
        Finding(REFUSED, path, "collides with another path when letter case is ignored") for path in collisions
    ]
    links = {"link": "a symlink", "submodule": "a submodule"}
    return findings + [Finding(REFUSED, file.path, links[kind]) for file in files if (kind := kind_of(file)) in links]


def _inspect_file(file: File) -> Iterator[Finding]:
    kind = kind_of(file)
    if meaning := host_config(file.path):
        yield Finding(REFUSED, file.path, meaning)
    if kind in ("script", "binary"):
        yield Finding(NEEDS_CONSENT, file.path, "a script" if kind == "script" else "a binary that may hold code")
    elif file.mode == EXECUTABLE:
        yield Finding(NEEDS_CONSENT, file.path, "has the exec bit")
    is_skill = folded(file.path).rpartition("/")[2] == "skill.md"
    if is_skill and len(file.data) > MAX_DOCUMENT_BYTES:
        yield Finding(REFUSED, file.path, f"larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
    elif is_skill or kind in ("document", "script"):
        text = decode(file.data)
        if hidden := hidden_character(text, in_code=kind == "script" and not is_skill):
            yield Finding(REFUSED, file.path, f"hidden or bidirectional text ({hidden[1]})", hidden[0])
        if is_skill:
            yield from _inspect_frontmatter(file.path, text)
            yield from _inspect_live_forms(file.path, text)


def _inspect_frontmatter(path: str, text: str) -> Iterator[Finding]:
    frontmatter = split_frontmatter(text)
    for key, value in frontmatter.fields.items():
        if capability(key) == ALLOWED_TOOLS:
            tools = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            yield Finding(NEEDS_CONSENT, path, f"allowed-tools: {sanitize_line(tools, 1000)}")
        elif capability(key):
            yield Finding(REFUSED, path, f"the capability key {capability(key)}")
    # YAML's escapes can spell what the file's own bytes do not hold.
    if "\\" in (frontmatter.block or "") and (hidden := hidden_character("\n".join(_strings(frontmatter.fields)))):
        yield Finding(REFUSED, path, f"hidden or bidirectional text in the frontmatter ({hidden[1]})")
    if doubt := _doubt(text, frontmatter):
        yield Finding(REFUSED, path, f"frontmatter that the host may read differently: {doubt}")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _doubt(text: str, frontmatter: Frontmatter) -> str:
    block = frontmatter.block
    if block is None:
        return "it has no proper opening and closing `---`" if text.lstrip("\ufeff \t\r\n").startswith("---") else ""
    if frontmatter.unusual:
        return ", ".join(frontmatter.unusual)
    if not frontmatter.host_reads or (not frontmatter.valid and not _only_unquoted_colons(frontmatter)):
        return "it is not valid YAML"
    if _ODD_LINE_END.search(block):
        return "an unusual line end"
    # Claude Code ends the block at the first three dashes, wherever they are. That loses keys, and can only gain one
    # by cutting a quoted value short, so that the lines inside it are read as keys.
    if "---" in block and any(capability(key) for key in _ANY_KEY.findall(block)):
        return "`---` inside it"
    return ""


def _only_unquoted_colons(frontmatter: Frontmatter) -> bool:
    """The common slip, `description: Use for: x`, is harmless while no line could be read as a capability."""
    return bool(frontmatter.fields) and not any(map(capability, _ANY_KEY.findall(frontmatter.block or "")))


def _inspect_live_forms(path: str, text: str) -> Iterator[Finding]:
    """The frontmatter is searched too, since the host may take some of it for the body."""
    # Its body starts straight after the closing dashes, which a form may follow with no space.
    text = text.replace("---", "--- ")
    if starts := [match.start() for match in shell_forms(text)]:
        yield Finding(REFUSED, path, "a shell command that runs when it loads", text.count("\n", 0, min(starts)) + 1)
    if numbers := [number for number, line in enumerate(text.split("\n"), 1) if any(file_forms(line))]:
        yield Finding(REFUSED, path, "an @file mention that attaches a file when it loads", numbers[0])
