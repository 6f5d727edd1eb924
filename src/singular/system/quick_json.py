"""JSON for the prompt hook.

`import json` pulls in `re` and doubles the interpreter's start-up time. This calls the same C routines directly and
leaves every unusual input, and every error message, to `json` itself.
"""

from __future__ import annotations

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = make_scanner(_Defaults)  # type: ignore[arg-type]


def loads(data: bytes) -> Any:
    """As `json.loads`, except that nesting too deep is a ValueError as well."""
    try:
        text = data.decode().strip(" \t\r\n")
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except Exception:  # Without `json` imported, the scanner's errors differ between Python versions.
        pass
    import json

    try:
        return json.loads(data)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def dumps(value: object) -> str:
    """Compact, ASCII-only JSON of strings, finite numbers, booleans, None, lists and dicts; else a ValueError."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return "{" + ",".join([f"{dumps(key)}:{dumps(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([dumps(item) for item in value]) + "]"
    # `value - value` is not 0 for infinity and NaN.
    if isinstance(value, (int, float)) and value - value == 0:
        return repr(value).lower()
    if value is None:
        return "null"
    raise ValueError(f"JSON cannot hold this {type(value).__name__}")
