"""Checks one skill against the Agent Skills specification, and for broken links and what `add` would say."""

from __future__ import annotations

import difflib
import os
import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from singular.lint.vagueness import is_vague
from singular.remote.installed.skill_folders import read_folder
from singular.skills.frontmatter import Frontmatter, decode, split_frontmatter
from singular.skills.reading import as_text, read_skill_text
from singular.system.errors import SingularError, describe_os_error
from singular.trust.inspection import REFUSED, SETTINGS, inspect_folder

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
ERROR, WARNING = "error", "warning"

_MAX_CHARS = {"name": 64, "description": 1024, "compatibility": 500}
_ADVISED_LINES = 500
_SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_CLAUDE_KEYS = """when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model
    effort context background agent hooks paths shell"""
_LIBRARY_KEYS = "tags triggers strategy scripts skills persona allowScripts allowNetwork timeoutMs cacheable cacheTtlMs"
_KNOWN_KEYS = (*_SPEC_KEYS, *_CLAUDE_KEYS.split(), *_LIBRARY_KEYS.split())
# Claude Code's own keys that `add` refuses, though they are no mistake of the author's.
_HARMLESS_REFUSALS = [f"the capability key {key}" for key in ("effort", "agent")]
_CUT_DESCRIPTION = re.compile(r"""^description:\s+[^\s"'|>#](?:.|\n(?=[ \t]+[^\s#]))*?\S[ \t]{1,9}#""", re.M)


class Problem(NamedTuple):
    """One lint result. `rule` is as `--ignore` takes it, `file` is in the skill's folder; `line` 0 is all of it."""

    level: str
    rule: str
    message: str
    file: str = "SKILL.md"
    line: int = 0


def check_skill(path: str) -> Iterator[Problem]:
    folder, name = os.path.split(path)
    if name != "SKILL.md":
        yield Problem(ERROR, "spec", "the file must be called SKILL.md, or hosts miss it on Linux", name)
    try:
        frontmatter = split_frontmatter(read_skill_text(path))
    except OSError as error:
        yield Problem(ERROR, "spec", error.strerror or "the file cannot be read", name)
        return
    yield from (problem._replace(file=name) for problem in _check_skill_file(frontmatter, os.path.basename(folder)))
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
    # Settings are ordinary keys of Claude Code's, which a team can allow once.
    for finding in (one for one in inspect_folder(files) if one.tier != SETTINGS):
        level, outcome = (ERROR, "would refuse it") if finding.tier == REFUSED else (WARNING, "needs --allow-scripts")
        if finding.reason in _HARMLESS_REFUSALS:
            level, outcome = WARNING, "does not install it, though Claude Code accepts it"
        yield Problem(level, "add", f"`add` {outcome}: {finding.reason}", finding.path, finding.line)


def _check_skill_file(frontmatter: Frontmatter, folder_name: str) -> Iterator[Problem]:
    if frontmatter.block is None:
        advice = "start the file with `---`, a name and a description"
        yield Problem(ERROR, "frontmatter", f"there is no frontmatter; {advice}")
        return
    for warning in frontmatter.warnings:
        advice = ". Quote a value that holds `: ` or starts with punctuation" if "YAML" in warning else ""
        yield Problem(ERROR, "frontmatter", warning + advice)
    for feature in frontmatter.unusual:
        yield Problem(WARNING, "frontmatter", f"the frontmatter uses {feature}, on which YAML readers differ")
    if _CUT_DESCRIPTION.search(frontmatter.block):
        yield Problem(ERROR, "frontmatter", "the description is cut at ` #`, which starts a comment; quote it")
    for level, message in _check_fields(frontmatter.fields, folder_name):
        yield Problem(level, "spec", message)
    if (lines := frontmatter.body.count("\n")) > _ADVISED_LINES:
        advice = f"past {_ADVISED_LINES}, move detail into other files"
        yield Problem(WARNING, "spec", f"the body has {lines:,} lines; {advice}")


def _check_fields(fields: dict[str, Any], folder_name: str) -> Iterator[tuple[str, str]]:
    for key, limit in _MAX_CHARS.items():
        value = fields.get(key)
        if value is None or (isinstance(value, str) and not value.strip()):
            if key != "compatibility":
                yield ERROR, f"the {key} is missing"
            elif key in fields:
                yield ERROR, "the compatibility is empty; say what the skill needs, or remove the key"
        elif not isinstance(value, str):
            yield ERROR, f"the {key} must be a string; quote it"
        elif len(value.strip()) > limit:
            yield ERROR, f"the {key} has {len(value.strip()):,} characters; the limit is {limit:,}"
    name = fields.get("name")
    if isinstance(name, str) and name.strip():
        name = unicodedata.normalize("NFKC", name)
        if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
            yield ERROR, f'the name "{name}" must be lower-case letters and digits, joined by single hyphens'
        if name != unicodedata.normalize("NFKC", folder_name):
            yield ERROR, f'the name "{name}" differs from the folder, "{folder_name}", by which Claude Code calls it'
    description, paths = as_text(fields.get("description")), fields.get("paths") or []
    if description and is_vague(f"{description} {fields.get('when_to_use', '')}"):
        yield WARNING, "the description is too vague to route; say what the skill does and when, in its users' words"
    if not all(isinstance(path, str) for path in (paths if isinstance(paths, list) else [paths])):
        yield ERROR, "paths must be a list of patterns, or one string of them with commas between"
    metadata = fields.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(value, str) for value in metadata.values()):
        yield WARNING, "metadata should map strings to strings"
    for key in fields:
        if key not in _KNOWN_KEYS:
            close = difflib.get_close_matches(key.lower()[:100], _KNOWN_KEYS, 1, 0.8)
            advice = f"did you mean `{close[0]}`?" if close else "put it under `metadata`"
            yield WARNING, f"the key `{key}` is not in the specification; {advice}"


def _targets(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each path with its line, and whether it surely means a bundled file: one in code may mean the user's own."""
    fence = ""
    for number, line in enumerate(_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n"), 1):
        if (found := _FENCE.match(line)) and found[1].startswith(fence):
            fence = "" if fence else found[1]
        is_code = bool(fence) or (line.startswith(("    ", "\t")) and line.lstrip()[:1] not in "-*+0123456789")
        links = [] if is_code else map("".join, _LINK.findall(_CODE_SPAN.sub("", line.rstrip())))
        code = [line] if is_code else _CODE_SPAN.findall(line)
        mentions = [path for span in code for path in _CONVENTIONAL.findall(span)]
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
