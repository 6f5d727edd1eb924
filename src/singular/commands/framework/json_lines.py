"""Reading a file of JSON lines, with errors that name the line."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from singular.config.context import Context
from singular.system.errors import SingularError
from singular.system.json_files import json_error_cause

MAX_INPUT_BYTES = 64 * 1024 * 1024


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
    """Each value with its line number. Blank lines are passed over."""
    values = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            if line.strip():
                values.append((number, json.loads(line)))
        except (ValueError, RecursionError) as error:
            # The line's own number is given, so the position that json reports within it is left out.
            cause = json_error_cause(error) if isinstance(error, ValueError) else "it is nested too deeply"
            cause = re.split(r" at line |: line ", cause)[0]
            raise SingularError(f"{name}, line {number}, is not JSON: {cause}", "put one object on each line") from None
    return values
