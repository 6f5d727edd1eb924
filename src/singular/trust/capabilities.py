"""The frontmatter keys that grant a skill tools, hooks or other powers."""

from __future__ import annotations

import unicodedata

ALLOWED_TOOLS = "allowed-tools"
CAPABILITY_KEYS = (
    ALLOWED_TOOLS,
    "disallowed-tools",
    "hooks",
    "context",
    "agent",
    "shell",
    "paths",
    "model",
    "effort",
    "mcp-servers",
    "lsp-servers",
    "permission-mode",
)


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", key).casefold()))


_BY_LETTERS = {_letters(key): key for key in CAPABILITY_KEYS}


def capability(key: str) -> str:
    """The capability key that `key` spells, in whatever case or punctuation; "" for any other key."""
    return _BY_LETTERS.get(_letters(key), "")
