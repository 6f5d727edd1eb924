"""Which `@` mentions make Claude Code attach a file.

In a skill's body it attaches whatever file or folder an `@word` or `@"quoted text"` names, in code as in prose. It
first fills in placeholders, then drops a word's trailing punctuation, a `#fragment` and the blanks around the name.
One skill in six holds such words, as decorators, packages and people, so those shapes pass and all others count.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

# White space as JavaScript has it, which differs from Python's.
BLANKS = "\t\n\x0b\x0c\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_STOPS = "。、？！"

_ARGUMENT = r"\$(?:ARGUMENTS(?:\[[0-9]+\])?|[0-9]+)"
PLACEHOLDER = rf"{_ARGUMENT}|\$\{{CLAUDE_\w+\}}"
# How the host reads the names under `arguments` depends on whether it repaired the YAML, so any name may be one.
NAMED_PLACEHOLDER = rf"\$[^{BLANKS}@$]*"
# A quoted name is a lookahead, since the host also finds the mentions inside it.
_TARGET = rf'@(?:(?="([^"]*))|([^{BLANKS}]*?)(?=[{BLANKS}]|[{_STOPS}]@|\Z))'
# The host attaches an argument only if the user typed it, and not if the model gave it.
_TYPED_BY_THE_USER = re.compile(rf"(?:{_ARGUMENT}|\$(?!ARGUMENTS)\w+)[.,;:!?)`*]*", re.A)

_RUN = re.compile(rf"[^{BLANKS}]+")
_PATH_MARK = re.compile(r"[/\\#$:]")
# `@server:scheme://…` names a resource of one of the user's MCP servers.
_RESOURCE = re.compile(r"[^:]+:[A-Za-z][\w+.-]*:[^:]")

_UP_TO_LAST_WORD = re.compile(r".*\w", re.A | re.S)
_FRAGMENT = re.compile(r"([^#]*)(?:#L[0-9-]+)?(?:#[^#]*)?")
# No name at all is the project's folder. `\_name` is a Markdown escape.
_OUTSIDE_OR_HIDDEN = re.compile(r"\Z|[~/.]|\\(?!_\w*\Z)|[A-Za-z]:")
_CLIMBS = re.compile(r"[/\\]\.\.")
# Marks of source code, which file names seldom hold.
_CODE = re.compile(r"""["'`<>=|*{@\n]|\]\(|\\[nt]\Z""")
_NAME_OR_PACKAGE = re.compile(r"\\?[^/\\]+|[\w.-]+/[^/\\.][^/\\]*|[a-z-]+/[a-z-]+/[A-Za-z-]+")
_PACKAGE_NAMED_JS = re.compile(r"[\w-]+/[\w-]+\.js")
# The next three tell a project's file from a word of the same shape, as far as spelling can.
_EXTENSION = re.compile(
    r"\.(?:mdx?|txt|rst|json[c5l]?|ya?ml|toml|ini|cfg|cnf|conf|config|env|local|secrets?|pem|key|crt|cer|pub|p8|p12|pfx"
    r"|ppk|jks|keystore|kdbx|gpg|asc|ovpn|plist|log|csv|tsv|xml|sql|dump|db|sqlite3?|lock|html?|s?css|vue|svelte"
    r"|[cm]?[jt]sx?|py|rb|go|rs|java|kts?|gradle|swift|dart|exs?|c|h|cc|[ch]pp|cs|php|sh|bash|zsh|ps1|bat|tf|hcl|tfvars"
    r"|tfstate|properties|prisma|pdf|png|jpe?g|gif|webp|svg|bak|backup|old|orig|ipynb|docx?|xlsx?|pptx?|zip)\Z",
    re.I,
)
_PROJECT_FOLDER = re.compile(r"(?:src|app|lib|docs?|config|scripts|tests?|references|private|etc|keys|certs)/", re.I)
_WELL_KNOWN_FILE = re.compile(
    r"(?:^|/)(?:(?:credentials?|secrets?|(?<=/)(?:password|token)|passwd|kubeconfig)(?:/|\Z)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)\Z|(?:(?:Make|Docker|Gem|Proc)file|LICENSE|README)\Z)"
)

# In an AGENTS.md an import starts after any Markdown mark, and a blank in its path is escaped.
_IMPORT = re.compile(rf"""@(?<![^\\]["'(]@)(?:\\ |[^{BLANKS}])*""")
_IMPORT_FROM_ELSEWHERE = re.compile(r"@~?[/\\]|@\.|@[A-Za-z]:|\.\.[/\\]|<!--")


def file_mentions(text: str, placeholder: str = PLACEHOLDER) -> Iterator[int]:
    """The position of each `@` that may attach a file, whatever the arguments."""
    if "@" not in text:
        return
    # A placeholder may vanish or end in a blank, which puts the `@` after it at the start of a word.
    mention = re.compile(rf"(?=[@$])(?:(?<![^{BLANKS}{_STOPS}])|{placeholder})(){_TARGET}")
    has_placeholder = re.compile(placeholder).search
    run_end = 0
    for match in mention.finditer(text):
        quoted, word = match[2], match[3]
        if quoted is not None:
            attaches = bool(quoted and (has_placeholder(quoted) or _may_be_file(quoted, quoted=True)))
        elif word.isascii() and word.isalnum():
            attaches = bool(_WELL_KNOWN_FILE.match(word))
        elif has_placeholder(word):
            attaches = not _TYPED_BY_THE_USER.fullmatch(word)
        else:
            trimmed = _UP_TO_LAST_WORD.match(word)
            attaches = bool(trimmed and _may_be_file(trimmed[0], quoted=False))
        # To the host, a word goes on through any mention that follows with no blank.
        if quoted is None and match.end() > run_end and text.startswith(tuple(_STOPS), match.end()):
            run = _RUN.match(text, match.start(1))
            assert run
            run_end, attaches = run.end(), attaches or bool(_PATH_MARK.search(run[0]))
        if attaches:
            yield match.start(1)


def _may_be_file(target: str, *, quoted: bool) -> bool:
    parts = _FRAGMENT.fullmatch(target)
    name = (parts[1] if parts and parts[1] else target).strip(BLANKS)
    # What looks like a fragment may be part of the path to the host.
    if _OUTSIDE_OR_HIDDEN.match(name) or _CLIMBS.search(target) or _RESOURCE.match(name):
        return True
    if _CODE.search(name) or name.count("(") != name.count(")") or name.count("[") != name.count("]"):
        return False
    if quoted or not _NAME_OR_PACKAGE.fullmatch(name) or _PROJECT_FOLDER.match(name) or _WELL_KNOWN_FILE.search(name):
        return True
    return bool(_EXTENSION.search(name)) and not _PACKAGE_NAMED_JS.fullmatch(name)


def imports_from_elsewhere(text: str) -> Iterator[int]:
    """The positions at which an AGENTS.md may import a file from outside its folder."""
    return (match.start() for match in _IMPORT.finditer(text) if _IMPORT_FROM_ELSEWHERE.search(match[0]))
