"""The two things that Claude Code acts on while it loads a skill: shell commands and `@file` mentions.

It runs !`command` after white space and a ```! block anywhere, and attaches any `@word` that names a file. Most
such words are decorators, packages or people, so only those that look like a path count here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

# Both start with the `!` and look behind from there, which makes the search many times quicker.
_FENCE = re.compile(r"!(?:(?<=```!)|(?<=~~~!))!*")
_INLINE = re.compile(r"!(?<![^\s\ufeff]!)(?=`[^`])")
# An argument that is left out vanishes, which can put a mention at the start of a word.
_ARGUMENTS = r"(?:\$(?:\w{1,40}(?:\[\d{1,4}\])?|\{\w{1,40}\})){0,20}"
_MENTION = re.compile(rf'(?<![^\s\ufeff。、？！]){_ARGUMENTS}(@)(?:"([^"\n]{{1,500}})"|(\S+))')
_OUTSIDE = re.compile(r"~[\w-]*[/\\]|/+[\w.$]|\\\\\w|\.\.?[/\\]|\.\w|\$(?:\{\w+\}|\w+)/|[A-Za-z]:[/\\]")
_CLIMBS = re.compile(r"[/\\]\.\.[/\\]|^[\w./-]+/\.\w")
_PATH = re.compile(r"[\w +./\\-]+")
_FILE_NAME = re.compile(
    r"\.(?:mdx?|txt|rst|json[c5l]?|ya?ml|toml|ini|cfg|conf|env|pem|key|crt|p12|log|csv|tsv|xml|sql|sqlite|lock|html?"
    r"|css|[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|cpp|cs|php|sh|bash|ps1|tf|tfvars|tfstate|properties|pdf|png"
    r"|jpe?g|bak|ipynb|docx?|xlsx?|pptx?|sqlite3|zip)$|/[^/]+\.db$"
    r"|(?:^|/)(?:id_(?:rsa|dsa|ecdsa|ed25519)|Makefile|Dockerfile|Gemfile|Procfile|LICENSE|README)$"
)
_PROJECT_FOLDER = re.compile(r"(?:src|docs?|secrets?|config|scripts|tests?|references|private|etc)/")
_SCOPED_PACKAGE = re.compile(r"(?!app/|lib/)[\w-]+/[\w-]+\.js")
_CODE_FENCE = re.compile(r"[ \t>]*(?:```|~~~)")
_LIST_MARKS = " \t>*+-.0123456789"
# Further along a line than this, nothing is taken for an example, which keeps the work linear.
_LONGEST_EXAMPLE_LINE = 2000


def shell_forms(text: str) -> Iterator[re.Match[str]]:
    """Each match is the `!` that makes a command run."""
    yield from _FENCE.finditer(text)
    yield from (match for match in _INLINE.finditer(text) if not _ends_code_span(text, match.start()))


def _ends_code_span(text: str, position: int) -> bool:
    """As in: the `x !` operator. The host pairs backticks in the same way, and leaves that alone."""
    start = text.rfind("\n", max(position - _LONGEST_EXAMPLE_LINE, 0), position) + 1
    if position - start > _LONGEST_EXAMPLE_LINE:
        return False
    before = text[start:position]
    plain = not any(mark in before for mark in ("``", "!`", "$", "---"))
    return plain and before.count("`") % 2 == 1 and text[position + 2] in " \n-,;:)|"


def file_forms(line: str) -> Iterator[tuple[int, bool]]:
    """Where in `line` each file mention's `@` is, and whether it names something outside the project or hidden."""
    for match in _MENTION.finditer(line) if "@" in line else ():
        target = match[2] or match[3]
        if _OUTSIDE.match(target) or _CLIMBS.search(target):
            yield match.start(1), True
        elif _names_file(target.partition("#")[0].rstrip(".,;:!?)]}>*'\"`")):
            yield match.start(1), False


def _names_file(target: str) -> bool:
    if not _PATH.fullmatch(target):
        return False
    return bool(_PROJECT_FOLDER.match(target) or (_FILE_NAME.search(target) and not _SCOPED_PACKAGE.fullmatch(target)))


def without_shell_forms(text: str) -> tuple[str, int]:
    positions = sorted(match.span() for match in shell_forms(text))
    return _replaced(text, positions, "(not run) "), len(positions)


def without_file_forms(text: str) -> tuple[str, int]:
    """The arguments of example commands, as in `curl -d @body.json`, stay unless they point outside the project."""
    lines, count, fenced = text.split("\n"), 0, False
    for number, line in enumerate(lines):
        fenced ^= bool(_CODE_FENCE.match(line))
        if "@" not in line:
            continue
        spans = [(at, at + 1) for at, outside in file_forms(line) if outside or not _is_argument(line, at, fenced)]
        if spans:
            lines[number] = _replaced(line, spans, "(not attached) ")
            count += len(spans)
    return "\n".join(lines), count


def _is_argument(line: str, position: int, fenced: bool) -> bool:
    if position > _LONGEST_EXAMPLE_LINE:
        return False
    return bool(line[:position].strip(_LIST_MARKS)) and (fenced or line.count("`", 0, position) % 2 == 1)


def _replaced(text: str, spans: list[tuple[int, int]], replacement: str) -> str:
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    return replacement.join(text[start:end] for start, end in zip(starts, ends))
