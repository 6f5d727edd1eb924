"""Finds the shell commands that run when a skill loads, and disables them and file mentions.

Claude Code runs !`command` after white space, and a ```! block anywhere.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from singular.trust.mentions import BLANKS, file_mentions

# It starts with the `!` and looks behind from there, which makes the search many times quicker.
_SHELL_FORM = re.compile(rf"!(?:(?:(?<=```!)|(?<=~~~!))!*|(?<![^{BLANKS}]!)(?=`(?!`)))")
_FIRST_ON_A_LINE = re.compile(r"^(.*?)!`", re.M)
_CODE_FENCE = re.compile(r"^[ \t>]*(?:(?:[-*+]|[0-9]+\.) +)?(`{3,}(?=[^`\n]*$)|~{3,})(.*)\n?", re.M)
_INDENTED_CODE = re.compile(r"(?: {4}|\t)[ \t]*(?![ \t]|[-*+] |[0-9]+\. )")
# Stands in for a `!` that is no command. Text that holds one is refused or cleaned before it gets here.
_MASK = "\0"


def _masked(text: str) -> str:
    """Mask a `!` that ends a code span, as in `x !`. The host pairs backticks the same way, and runs nothing there."""

    def mask(match: re.Match[str]) -> str:
        before, after = match[1], text[match.end() : match.end() + 1]
        plain = not any(mark in before for mark in ("``", "$", "---"))
        return f"{before}{_MASK}`" if plain and before.count("`") % 2 and after in " \r\n-,;:)|" else match[0]

    return _FIRST_ON_A_LINE.sub(mask, text) if "!`" in text else text


def shell_forms(text: str) -> Iterator[int]:
    """The position of each `!` that makes a command run."""
    return (match.start() for match in _SHELL_FORM.finditer(_masked(text)))


def without_shell_forms(text: str, *, spare_code_blocks: bool) -> tuple[str, int]:
    if not _SHELL_FORM.search(text):
        return text, 0
    pieces, total = _split_at_fences(text) if spare_code_blocks else [text], 0
    for index in range(0, len(pieces), 2):
        marked, count = _SHELL_FORM.subn("(not run) ", _masked(pieces[index]))
        pieces[index], total = marked.replace(_MASK, "!"), total + count
    return "".join(pieces), total


def without_file_mentions(text: str) -> tuple[str, int]:
    """Disable and count the mentions in prose. In code they are arguments, as in `curl -d @body.json`."""
    if "@" not in text:
        return text, 0
    pieces, total = _split_at_fences(text), 0
    for index in range(0, len(pieces), 2):
        prose = pieces[index]
        marks = list(_outside_code(prose, file_mentions(prose)))
        kept = (prose[start + 1 : end] for start, end in zip([-1, *marks], [*marks, len(prose)]))
        pieces[index], total = "(not attached) ".join(kept), total + len(marks)
    return "".join(pieces), total


def _split_at_fences(text: str) -> list[str]:
    """Prose and the insides of code blocks, in turn. The fences go with the prose."""
    cuts, opening = [0], ""
    for fence in _CODE_FENCE.finditer(text):
        if not opening:
            opening = fence[1]
            cuts.append(fence.end())
        elif fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
            cuts.append(fence.start())
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)])]


def _outside_code(prose: str, positions: Iterator[int]) -> Iterator[int]:
    """The ascending `positions` that are neither in a code span nor on a line of indented code."""
    seen, backticks, indented = 0, 0, bool(_INDENTED_CODE.match(prose))
    for position in positions:
        if line_start := prose.rfind("\n", seen, position) + 1:
            seen, backticks, indented = line_start, 0, bool(_INDENTED_CODE.match(prose, line_start))
        seen, backticks = position, backticks + prose.count("`", seen, position)
        if not indented and backticks % 2 == 0:
            yield position
