"""Adding one value to another program's JSON, TOML or YAML, and taking it out again, as pure functions of the text.

Taking out what was added gives back the same bytes. Each edit is read back, and refused unless it changed that one
value and nothing else.
"""

from __future__ import annotations

from typing import Any, Protocol, Union

KeyPath = tuple[Union[str, int], ...]
_BOM = "\ufeff"


class SpliceError(ValueError):
    """The text is broken or ambiguous, and must be left as it is."""


class Syntax(Protocol):
    def parse(self, text: str) -> dict[str, Any] | None:
        """The document, or None if not even its outermost braces are there."""

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        """Add `value` at `path`, whose last step is new. The empty path is the whole document."""

    def delete(self, text: str, path: KeyPath) -> str: ...


def value_at(syntax: Syntax, text: str, path: KeyPath) -> Any:
    chain = _chain(syntax.parse(text.removeprefix(_BOM)), path)
    return chain[-1] if len(chain) > len(path) else None


def with_value(syntax: Syntax, text: str, path: KeyPath, value: Any) -> tuple[str, int]:
    """`text` with `value` added at `path`, and how many containers had to be made for it."""
    body = text.removeprefix(_BOM)
    document = syntax.parse(body)
    depth = len(_chain(document, path))
    if depth > len(path):
        raise SpliceError(f"{_dotted(path)} is there already")
    edited = syntax.insert(body, path[:depth], _nested(path[depth:], value))
    _check(syntax, edited, _changed(document, path, value), path)
    edited, made = text[: len(text) - len(body)] + edited, len(path) - depth
    if without_value(syntax, edited, path, made) != text:
        raise SpliceError(f"{_dotted(path)} could not be taken out again without a trace")
    return edited, made


def without_value(syntax: Syntax, text: str, path: KeyPath, made: int = 0) -> str:
    """`text` without the value at `path`, nor the `made` containers around it that hold nothing else."""
    body = text.removeprefix(_BOM)
    document = syntax.parse(body)
    chain = _chain(document, path)
    if len(chain) <= len(path):
        return text
    depth = len(path)
    while depth > max(len(path) - made, 0) and len(chain[depth - 1]) == 1:
        depth -= 1
    edited = syntax.delete(body, path[:depth])
    _check(syntax, edited, _changed(document, path, None), path)
    return text[: len(text) - len(body)] + edited


def with_new_value(syntax: Syntax, text: str, path: KeyPath, value: Any, made: int) -> tuple[str, int]:
    """As `with_value`, in place of what is at `path`. It keeps its position, where the syntax can do that."""
    if not hasattr(syntax, "replace"):
        edited, made_now = with_value(syntax, without_value(syntax, text, path, made), path, value)
        # A container that was made for the old value has stayed if it holds another too.
        return edited, max(made, made_now)
    body = text.removeprefix(_BOM)
    edited = syntax.replace(body, path, value)
    _check(syntax, edited, _changed(syntax.parse(body), path, value), path)
    return text[: len(text) - len(body)] + edited, made


def _nested(path: KeyPath, value: Any) -> Any:
    for key in reversed(path):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def _dotted(path: KeyPath) -> str:
    return '"' + ".".join(map(str, path)) + '"'


def _chain(document: Any, path: KeyPath) -> list[Any]:
    """The document and each value along `path`, as far as they exist."""
    chain = [] if document is None else [document]
    for depth, key in enumerate(path):
        if not chain or chain[-1] is None:
            break
        container = chain[-1]
        if not isinstance(container, list if isinstance(key, int) else dict):
            wanted = "a list" if isinstance(key, int) else "a table of named entries"
            raise SpliceError(f"{_dotted(path[:depth])} is not {wanted}")
        if key not in (range(len(container)) if isinstance(key, int) else container):
            break
        chain.append(chain[-1][key])
    return chain


def _changed(node: Any, path: KeyPath, value: Any) -> Any:
    """`node` with `value` at `path`. None removes, and a container on the way that is left empty counts as absent."""
    if not path:
        return value
    key = path[0]
    children: dict[Any, Any] = dict(enumerate(node or ())) if isinstance(key, int) else dict(node or {})
    children[key] = _changed(children.get(key), path[1:], value)
    if children[key] is None:
        del children[key]
    return (list(children.values()) if isinstance(key, int) else children) or None


def _check(syntax: Syntax, edited: str, expected: Any, path: KeyPath) -> None:
    try:
        document = syntax.parse(edited)
        chain = _chain(document, path[:-1])
        same = _changed(document, path[:-1], (chain[-1] or None) if len(chain) == len(path) else None) == expected
    except SpliceError:
        same = False
    if not same:
        raise SpliceError(f"{_dotted(path)} cannot be changed without changing something else")
