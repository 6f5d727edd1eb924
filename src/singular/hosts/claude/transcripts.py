"""Reading Claude Code's transcripts, a line at a time. The format is undocumented, and what is unknown is skipped."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from singular.system.files import names_in, open_regular
from singular.system.json_files import as_object

# A longer line holds an image or a tool's output, and parsing it would take many times its size in memory.
MAX_LINE_BYTES = 4 * 1024 * 1024
_MAX_LINE_VALUES = 100_000
_COMMAND = re.compile(r"<command-name>/?([^<]{1,200})</command-name>")
_OWN_TOOL = re.compile(r"mcp__\w{0,100}skills__(?:get|invoke)")


class Entry(NamedTuple):
    """One thing in a transcript. `row` is its line's id, which a forked conversation repeats.

    kind: "prompt" (typed text), "command" (a typed /name), "context" (what a hook or a subagent's task told the model),
    "skill" (a name that the model called), "read" (a path that it read), "reset" (compaction), "unreadable" (a line).
    """

    kind: str
    text: str = ""
    row: str = ""
    cwd: str = ""


def conversations_in(path: str) -> list[list[str]]:
    """The files of each conversation, its own first and then its subagents'. `path` is one, or a folder of them."""
    if os.path.isdir(path):
        folders = [path, *(os.path.join(path, name) for name in names_in(path))]
        return [files for folder in folders for file in _transcripts(folder) for files in conversations_in(file)]
    return [[path, *_transcripts(os.path.join(path.removesuffix(".jsonl"), "subagents"))]]


def _transcripts(folder: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in names_in(folder) if name.endswith(".jsonl"))
    return list(filter(os.path.isfile, paths))


def read_transcript(path: str) -> Iterator[Entry]:
    with io.BufferedReader(open_regular(path)) as file:  # type: ignore[type-var]
        while line := file.readline(MAX_LINE_BYTES):
            is_whole = len(line) < MAX_LINE_BYTES or line.endswith(b"\n")
            while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                line = file.readline(MAX_LINE_BYTES)
            if is_whole and not line.strip():
                continue
            row = _parsed(line) if is_whole else None
            if not isinstance(row, dict):
                yield Entry("unreadable")
                continue
            for kind, text in _contents(row):
                if isinstance(text, str):
                    yield Entry(kind, text, _text(row, "uuid"), _text(row, "cwd"))


def _parsed(line: bytes) -> object:
    try:
        is_bounded = len(line) < _MAX_LINE_VALUES or line.count(b",") < _MAX_LINE_VALUES
        return json.loads(line) if is_bounded else None
    except (ValueError, RecursionError):
        return None


def _text(holder: dict[str, Any], key: str) -> str:
    value = holder.get(key)
    return value if isinstance(value, str) else ""


def _contents(row: dict[str, Any]) -> Iterator[tuple[str, object]]:
    content, attachment = as_object(row.get("message")).get("content"), as_object(row.get("attachment"))
    blocks = list(map(as_object, content)) if isinstance(content, list) else [{"type": "text", "text": content}]
    if row.get("type") == "assistant":
        yield from (call for block in blocks if block.get("type") == "tool_use" for call in _call(block))
    elif row.get("type") == "user" and not (row.get("isMeta") or row.get("isCompactSummary")):
        text = "\n".join(_text(block, "text") for block in blocks if block.get("type") == "text")
        is_result = any(block.get("type") == "tool_result" for block in blocks)
        if row.get("isSidechain"):
            yield "context", text
        elif text.startswith("<command-") and (command := _COMMAND.search(text)):
            yield "command", command[1]
        elif not is_result and not text.startswith("[Request interrupted"):
            yield "prompt", text
    elif attachment.get("type") == "hook_additional_context" and isinstance(attachment.get("content"), list):
        yield from (("context", text) for text in attachment["content"])
    elif row.get("subtype") == "compact_boundary" and not row.get("isSidechain"):
        yield "reset", ""


def _call(block: dict[str, Any]) -> Iterator[tuple[str, object]]:
    tool, given = _text(block, "name"), as_object(block.get("input"))
    if tool == "Skill" or _OWN_TOOL.fullmatch(tool):
        yield "skill", _text(given, "skill" if tool == "Skill" else "name").lstrip("/")[:200] or None
    elif tool == "Read":
        yield "read", given.get("file_path")
