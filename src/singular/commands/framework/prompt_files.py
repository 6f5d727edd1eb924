"""Reading the files of prompts that `route --batch` and `eval` take, with errors that name the line."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from singular.config.context import Context
from singular.routing.evaluate import Labelled
from singular.system.errors import SingularError, UsageError
from singular.system.json_files import json_error_cause

MAX_INPUT_BYTES = 64 * 1024 * 1024
_SHAPES = 'an entry is {"prompt": "…", "gold": ["skill"]} or {"query": "…", "should_trigger": true}'


def read_input(context: Context, name: str) -> str:
    """The text of a file that the user named; `-` is standard input."""
    with open(sys.stdin.fileno() if name == "-" else context.environment.expand(name, "."), "rb") as file:
        data = file.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise SingularError(f"{name} is larger than the limit of {MAX_INPUT_BYTES:,} bytes", "split it")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SingularError(f"{name} is not UTF-8 text", "save it as UTF-8") from None


def json_lines(text: str, name: str) -> list[tuple[int, Any]]:
    """Each value with its line number."""
    values = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if line.strip():
                values.append((number, json.loads(line)))
        except (ValueError, RecursionError) as error:
            # The position that json reports is within the line, so it is left out.
            cause = json_error_cause(error) if isinstance(error, ValueError) else "it is nested too deeply"
            cause = re.split(r" at line |: line ", cause)[0]
            raise SingularError(f"{name}, line {number}, is not JSON: {cause}", "put one object on each line") from None
    return values


def labelled_prompts(text: str, file_name: str, skill: str) -> list[Labelled]:
    """Parse JSON lines or a JSON list, ours or skill-creator's. `skill` is the one that `should_trigger` means."""
    try:
        whole = json.loads(text)
        unit, entries = "entry", list(enumerate(whole if isinstance(whole, list) else [whole], 1))
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") and isinstance(error, json.JSONDecodeError):
            raise SingularError(f"{file_name}, line {error.lineno}, is not JSON: {error.msg}", _SHAPES) from None
        unit, entries = "line", json_lines(text, file_name)
    if not entries:
        raise SingularError(f"{file_name} holds no prompts", _SHAPES)
    return [_labelled(entry, number, f"{file_name}, {unit} {number},", skill) for number, entry in entries]


def _labelled(entry: Any, number: int, place: str, skill: str) -> Labelled:
    prompt = entry.get("prompt", entry.get("query")) if isinstance(entry, dict) else None
    if not isinstance(prompt, str):
        raise SingularError(f'{place} has no "prompt" or "query" string', _SHAPES)
    # A file may have fields of these two names for its own purposes, so values of other types are passed over.
    conversation = str(entry["conversation"]).strip() if type(entry.get("conversation")) in (str, int) else ""
    ok = _names(entry.get("ok")) or ()
    case = Labelled(entry.get("id", number), prompt, (), str(entry.get("kind") or ""), conversation=conversation)
    if "gold" in entry or (ok and "should_trigger" not in entry):
        if (gold := _names(entry.get("gold"))) is None:
            raise SingularError(f'{place} has a "gold" that is not a list of skill names', _SHAPES)
        return case._replace(gold=gold, ok=ok)
    wanted = str(entry.get("should_trigger")).strip().lower()
    if wanted not in ("true", "false"):
        raise SingularError(f'{place} has neither "gold" nor a true or false "should_trigger"', _SHAPES)
    if not skill:
        raise UsageError('a "should_trigger" list does not say which skill it tests', "add --skill NAME")
    return case._replace(gold=(skill,)) if wanted == "true" else case._replace(unwanted=skill)


def _names(value: object) -> tuple[str, ...] | None:
    names = [value] if isinstance(value, str) else [] if value is None else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        return None
    return tuple(name.strip() for name in names if name.strip())
