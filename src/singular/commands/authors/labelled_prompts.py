"""Reading the prompts that `singular eval` scores: JSON lines or a JSON list, ours or skill-creator's."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from singular.commands.framework.json_lines import json_lines
from singular.system.errors import SingularError, UsageError

_SHAPES = 'an entry is {"prompt": "…", "gold": ["skill"]} or {"query": "…", "should_trigger": true}'


class Labelled(NamedTuple):
    """With no `gold`, the prompt wants silence: about `unwanted` if that is set, and otherwise altogether."""

    id: object
    prompt: str
    gold: tuple[str, ...]
    kind: str = ""
    unwanted: str = ""


def labelled_prompts(text: str, file_name: str, skill: str) -> list[Labelled]:
    """`skill` is the one that `should_trigger` speaks of."""
    entries = _entries(text, file_name)
    if not entries:
        raise SingularError(f"{file_name} holds no prompts", _SHAPES)
    return [_labelled(entry, number, f"{file_name}, {unit} {number},", skill) for unit, number, entry in entries]


def _entries(text: str, file_name: str) -> list[tuple[str, int, Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") and isinstance(error, json.JSONDecodeError):
            raise SingularError(f"{file_name}, line {error.lineno}, is not JSON: {error.msg}", _SHAPES) from None
        return [("line", number, entry) for number, entry in json_lines(text, file_name)]
    return [("entry", number, entry) for number, entry in enumerate(whole if isinstance(whole, list) else [whole], 1)]


def _labelled(entry: Any, number: int, place: str, skill: str) -> Labelled:
    prompt = entry.get("prompt", entry.get("query")) if isinstance(entry, dict) else None
    if not isinstance(prompt, str):
        raise SingularError(f'{place} has no "prompt" or "query" string', _SHAPES)
    identity, kind = entry.get("id", number), str(entry.get("kind") or "")
    if "gold" in entry:
        gold = [entry["gold"]] if isinstance(entry["gold"], str) else [] if entry["gold"] is None else entry["gold"]
        if not isinstance(gold, list) or not all(isinstance(name, str) for name in gold):
            raise SingularError(f'{place} has a "gold" that is not a list of skill names', _SHAPES)
        return Labelled(identity, prompt, tuple(name.strip() for name in gold if name.strip()), kind)
    wanted = str(entry.get("should_trigger")).strip().lower()
    if wanted not in ("true", "false"):
        raise SingularError(f'{place} has neither "gold" nor a true or false "should_trigger"', _SHAPES)
    if not skill:
        raise UsageError('a "should_trigger" list does not say which skill it tests', "add --skill NAME")
    return (
        Labelled(identity, prompt, (skill,), kind) if wanted == "true" else Labelled(identity, prompt, (), kind, skill)
    )
