"""JSON files that hold the user's data: read whole or refused, and changed under a lock."""

from __future__ import annotations

from singular.system import quick_json
from singular.system.errors import SingularError, describe_os_error
from singular.system.files import read_bytes, read_or_empty, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_JSON_BYTES = 16 * 1024 * 1024
DOUBLE_QUOTED = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STRING = DOUBLE_QUOTED + "?"
_FIX = "fix the file or move it away; Singular has left it as it is"


def read_object(path: str, limit: int = MAX_JSON_BYTES) -> dict[str, Any]:
    """The object in `path`; empty if the file is missing or blank."""
    try:
        data = read_bytes(path, limit)
        value = quick_json.loads(data) if data.strip(b"\xef\xbb\xbf \t\r\n") else {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SingularError(f"cannot read {describe_os_error(error)}", _FIX) from error
    except ValueError as error:
        raise SingularError(f"{path} is not valid JSON: {json_error_cause(error)}", _FIX) from error
    if not isinstance(value, dict):
        raise SingularError(f"{path} must hold a JSON object in braces", _FIX)
    return value


def json_error_cause(error: ValueError) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not saved as UTF-8"
    document, position = getattr(error, "doc", ""), getattr(error, "pos", 0)
    before, rest = document[:position].rstrip(), document[position:]
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        cause = "a merge conflict marker"
    elif rest.startswith(("//", "/*", "#")):
        cause = "a comment"
    elif rest.startswith(("'", "“", "”", "‘", "„")):
        cause = 'a quote other than "'
    elif (before.endswith(",") and rest.startswith(("}", "]"))) or "trailing comma" in str(error):
        cause = "a trailing comma"
    else:
        return str(error)
    line = document.count("\n", 0, position) + 1
    return f"{cause} at line {line}"


def write_object(path: str, value: dict[str, Any], *, mode: int = 0o600, sort_keys: bool = False) -> None:
    import json

    text = json.dumps(value, indent=2, ensure_ascii=False, sort_keys=sort_keys) + "\n"
    write_atomically(path, text.encode("utf-8", "backslashreplace"), mode=mode)


def read_versioned(path: str, version: int, limit: int = MAX_JSON_BYTES) -> dict[str, Any]:
    """Read one of Singular's records, which has a "version". A missing file is empty; a newer one is refused."""
    record = read_object(path, limit) or {"version": version}
    found = record.get("version")
    if type(found) is not int or not 0 < found < 10**6:
        raise SingularError(f'{path} has no valid "version"', _FIX)
    if found > version:
        raise SingularError(
            f"{path} has version {found}, written by a newer Singular; this one reads up to {version}",
            "run `singular update`; the file has been left as it is",
        )
    return record


def read_object_or_empty(path: str) -> dict[str, Any]:
    """Read a JSON file of the host's. A broken one counts as empty, as it does for the host."""
    try:
        return read_object(path)
    except SingularError:
        return {}


def read_commented_or_empty(path: str) -> dict[str, Any]:
    """The same, for a host that allows comments and trailing commas."""
    text = read_or_empty(path, MAX_JSON_BYTES).decode("utf-8", "replace").removeprefix("\ufeff") or "{}"
    try:
        # Comments on lines of their own are dropped without the slow import of `re`.
        lines = "\n".join([line for line in text.split("\n") if not line.lstrip().startswith("//")])
        return as_object(quick_json.loads(lines.encode()))
    except ValueError:
        pass
    try:
        return as_object(quick_json.loads(without_trailing_commas(without_comments(text)).encode()))
    except ValueError:
        return {}


def without_comments(text: str) -> str:
    """JSON with blanks in place of its comments, so that offsets hold."""
    import re

    def blanked(token: re.Match[str]) -> str:
        return token[0] if token[0][0] == '"' or token[1] is not None else re.sub(r"[^\n]", " ", token[0])

    # A comment that is never closed matches to the end, as a string does, so that no text is scanned twice.
    return re.sub(_STRING + r"|//[^\r\n]*|/\*(?:.*?\*/|(.*))", blanked, text, flags=re.S)


def without_trailing_commas(text: str) -> str:
    import re

    return re.sub(_STRING + r"|,(?=\s*[\]}])", lambda token: " " if token[0] == "," else token[0], text, flags=re.S)


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
