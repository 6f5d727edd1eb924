"""Checks one skill's folder: its SKILL.md, its links, and what `add` would say."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from singular.lint.spec_checks import ERROR, WARNING, Problem, check_skill_file
from singular.remote.installed.skill_folders import read_folder
from singular.skills.frontmatter import decode, split_frontmatter
from singular.skills.reading import read_skill_text
from singular.system.errors import SingularError, describe_os_error
from singular.trust.inspection import REFUSED, inspect_folder

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CODE_SPAN = re.compile(r"`([^`]{1,300})`")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
# `handlers[name](args)` is code, so a link's target needs a dot or a slash.
_LINK = re.compile(
    r"""<(?:img src|a href)="([^"]{1,300})"|"""
    r"\]\((?=[^()]{0,300}[./])(?:<([^<>]{1,300})>|([^\s()]{1,300}))[^()]{0,300}\)|^\[[^\]^]{1,100}\]: +(\S{1,300})$"
)
# Another site, an anchor, an absolute path, or a placeholder.
_NOT_BUNDLED = re.compile(r"^(?:[A-Za-z][\w+.-]*:|[#/~])|[{}<>$*]|\.\.\.")
_CONVENTIONAL = re.compile(r"(?:^|\s)((?:\./)?(?:scripts|references|assets)/[\w./-]{1,200}\.\w{1,8})(?=\s|$)")
_IN_SKILL_DIR = re.compile(r"\$\{CLAUDE_SKILL_DIR\}/([\w./-]{1,200}\.\w{1,8})")


def check_skill(path: str) -> Iterator[Problem]:
    folder, name = os.path.split(path)
    if name != "SKILL.md":
        yield Problem(ERROR, "spec", "the file must be called SKILL.md, or hosts miss it on Linux", name)
    try:
        frontmatter = split_frontmatter(read_skill_text(path))
    except OSError as error:
        yield Problem(ERROR, "spec", error.strerror or "the file cannot be read", name)
        return
    yield from (problem._replace(file=name) for problem in check_skill_file(frontmatter, os.path.basename(folder)))
    try:
        files = read_folder(folder)
    except (SingularError, OSError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else error.message
        yield Problem(ERROR, "add", f"`add` would refuse it: {cause}", name)
        return
    bundled = [file.path for file in files]
    for file in files:
        if file.path.lower().endswith(".md"):
            problems = _check_links(decode(file.data), file.path, bundled)
            # Other documents are often templates, whose links are meant for the place that they are copied to.
            yield from problems if file.path == name else (problem._replace(level=WARNING) for problem in problems)
    for finding in inspect_folder(files):
        level, outcome = (ERROR, "would refuse it") if finding.tier == REFUSED else (WARNING, "needs --allow-scripts")
        yield Problem(level, "add", f"`add` {outcome}: {finding.reason}", finding.path, finding.line)


def _targets(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each path with its line, and whether it surely means a bundled file: one in code may mean the user's own."""
    fence = ""
    for number, line in enumerate(_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n"), 1):
        if (found := _FENCE.match(line)) and found[1].startswith(fence):
            fence = "" if fence else found[1]
        is_code = bool(fence) or (line.startswith(("    ", "\t")) and line.lstrip()[:1] not in "-*+0123456789")
        links = [] if is_code else map("".join, _LINK.findall(_CODE_SPAN.sub("", line.rstrip())))
        mentions = [
            path for code in ([line] if is_code else _CODE_SPAN.findall(line)) for path in _CONVENTIONAL.findall(code)
        ]
        targets = {**dict.fromkeys(mentions, False), **dict.fromkeys([*links, *_IN_SKILL_DIR.findall(line)], True)}
        yield from ((number, target, is_sure) for target, is_sure in targets.items())


def _check_links(text: str, file: str, bundled: Collection[str]) -> Iterator[Problem]:
    """The broken links in `text`, which is from `file`. `bundled` lists the skill's files, with `/`."""
    known = {".", *bundled}
    known |= {"/".join(parts[:end]) for parts in (path.split("/") for path in bundled) for end in range(1, len(parts))}
    by_lower_case = {path.lower(): path for path in known}
    for number, target, is_sure in _targets(text):
        relative = unquote(re.split("[#?]", target)[0])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file), relative))
        if _NOT_BUNDLED.search(target) or path in known or posixpath.normpath(relative) in known:
            continue
        if path.partition("/")[0] == "..":
            level, problem = WARNING, "is outside the skill's folder, so `add` and `load` do not bring it"
        elif path.lower() in by_lower_case:
            level, problem = ERROR, f"is spelled {by_lower_case[path.lower()]} on disk"
        else:
            level, problem = ERROR if is_sure else WARNING, "is not in the skill's folder"
        yield Problem(level, "links", f"{target} {problem}", file, number)
