"""A file that is all Singular's, as a document with the one key "text"."""

from __future__ import annotations

from typing import Any

from singular.setup.splice import KeyPath


class WholeText:
    def parse(self, text: str) -> dict[str, Any] | None:
        return {"text": text} if text else None

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        return str(value["text"])

    def delete(self, text: str, path: KeyPath) -> str:
        return ""


WHOLE = WholeText()
