"""Finding a skill's links to bundled files that are not there."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from singular.skills.spec_checks import ERROR, WARNING, Remark

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CODE_SPAN = re.compile(r"`([^`]{1,300})`")
_LINK = re.compile(r"\]\((?:<([^<>]{1,300})>|([^\s()]{1,300}))[^()]{0,300}\)|^\[[^\]^]{1,100}\]: +(\S{1,300})$")
# Another site, an anchor, an absolute path, or a blank to fill in.
_NOT_BUNDLED = re.compile(r"^(?:[A-Za-z][\w+.-]*:|[#/~])|[{}<>$*]|\.\.\.")
_CONVENTIONAL = re.compile(r"(?:^|\s)((?:\./)?(?:scripts|references|assets)/[\w./-]{1,200}\.\w{1,8})(?=\s|$)")


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    fence = ""
    for number, line in enumerate(text.split("\n"), 1):
        if (found := _FENCE.match(line)) and found[1].startswith(fence):
            fence = "" if fence else found[1]
        elif not fence:
            yield number, line.rstrip()


def check_links(text: str, file: str, bundled: Collection[str]) -> Iterator[Remark]:
    """`bundled` holds the skill's files, as paths with `/`; `file` is the one that `text` is from."""
    known = {".", *bundled}
    known |= {"/".join(parts[:end]) for parts in (path.split("/") for path in bundled) for end in range(1, len(parts))}
    by_lower_case = {path.lower(): path for path in known}
    for number, line in _prose_lines(text):
        links = ["".join(groups) for groups in _LINK.findall(_CODE_SPAN.sub("", line))]
        # A path in a code span may also mean a file of the user's project, so it is only a warning.
        mentions = [path for span in _CODE_SPAN.findall(line) for path in _CONVENTIONAL.findall(span)]
        for target in dict.fromkeys(links + mentions):
            relative = unquote(re.split("[#?]", target)[0])
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file), relative))
            if _NOT_BUNDLED.search(target) or path in known or posixpath.normpath(relative) in known:
                continue
            level = ERROR if target in links else WARNING
            if path.partition("/")[0] == "..":
                level, problem = WARNING, "is outside the skill's folder, so `add` and `load` do not bring it"
            elif path.lower() in by_lower_case:
                level, problem = ERROR, f"is spelled {by_lower_case[path.lower()]} on disk"
            else:
                problem = "is not in the skill's folder"
            yield Remark(level, "links", f"{target} {problem}", file, number)
