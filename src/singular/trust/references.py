"""References to skills: `owner/repo[#commit]@skill`, and the URLs that people paste instead.

Every part starts with a letter or digit, so none can become a flag of git or a `..` in a path.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from singular.system.errors import SingularError
from singular.system.text import one_line

MAX_SEGMENT_CHARS = 100
MAX_REFERENCE_CHARS = 1000

_OWNER = r"[A-Za-z0-9][A-Za-z0-9-]{0,99}"
_REPO = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
_SKILL = r"[A-Za-z0-9][A-Za-z0-9._:-]{0,99}"
_COMMIT = r"[0-9a-fA-F]{40}"
_SHORT = re.compile(rf"({_OWNER})/({_REPO})(?:#({_COMMIT}))?(?:@({_SKILL}))?")
# The URL patterns are compiled on demand, which spares a hook several milliseconds.
_REGISTRY_URL = rf"(?i:(?:https?://)?(?:www\.)?skills\.sh)/({_OWNER})/({_REPO})(?:/({_SKILL}))?"
_GITHUB_URL = rf"(?i:(?:https?://)?(?:www\.)?github\.com)/({_OWNER})/({_REPO})(?:/(?:tree|blob)/(.+))?"
_GITHUB_PREFIX = re.compile(r"(?i:(?:https?://)?(?:www\.)?github\.com/|git@github\.com:)")
_FOLDER = r"(?!\.\.?$)[\w.][\w .:+@()-]{0,99}"
_URL_PARTS = r"(?s)([^?#]*)(?:\?([^#]*))?(?:#(.*))?"
_REF_AND_SKILL = rf"(\w[\w.+/-]{{0,199}})(?:@({_SKILL}))?"
_SHORTENED_COMMIT = r"(?i)(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,39}"
# These change how a page looks, or say where a link was clicked. Any other part may choose content.
_DISPLAY_PARAMETER = r"|plain|raw|tab|utm_\w+"
_LINE_ANCHOR = r"|L[0-9]+(?:C[0-9]+)?(?:-L[0-9]+(?:C[0-9]+)?)?"
_FORM = "write owner/repo@skill or owner/repo#COMMIT@skill (all 40 digits), or paste a GitHub or skills.sh URL"
_WITH_REF = "leave it out; a branch or tag goes in https://github.com/owner/repo#REF@skill, or in a tree/REF/path URL"


class Reference(NamedTuple):
    """A skill's address, or with no `skill` a repository's. `place` is a URL's branch or commit, and its path.

    With `is_ref`, all of `place` is a branch or tag, as after a URL's `#`.
    """

    owner: str
    repo: str
    skill: str = ""
    commit: str = ""
    place: str = ""
    is_ref: bool = False

    @property
    def repository(self) -> str:
        return f"{self.owner}/{self.repo}"

    @property
    def short(self) -> str:
        return f"{self.repository}@{self.skill}" if self.skill else self.repository

    def __str__(self) -> str:
        if self.is_ref:
            return f"github.com/{self.repository}#{self.place}" + (f"@{self.skill}" if self.skill else "")
        if self.place:
            return f"{self.repository}/{self.place}"
        return self.repository + (f"#{self.commit}" if self.commit else "") + (f"@{self.skill}" if self.skill else "")


def parse_reference(text: str) -> Reference:
    """Parse a reference or URL. Owner and repository are lower-cased, since GitHub ignores their case."""
    given = text.strip()
    reference = _parse(given) if len(given) <= MAX_REFERENCE_CHARS else None
    if reference is None:
        shown = one_line(re.sub(r"(?<=//)[^/]*@", "", given[:200]), 80)
        raise SingularError(f'"{shown}" is not a valid skill reference', _FORM)
    repo = reference.repo.lower().removesuffix(".git")
    return reference._replace(owner=reference.owner.lower(), repo=repo, commit=reference.commit.lower())


def _parse(text: str) -> Reference | None:
    prefix = _GITHUB_PREFIX.match(text)
    if short := _SHORT.fullmatch(text, prefix.end() if prefix else 0):
        return Reference(short[1], short[2], short[4] or "", short[3] or "")
    from urllib.parse import unquote

    address, query, fragment = re.findall(_URL_PARTS, text)[0]
    if prefix and prefix[0].startswith("git@"):
        address = f"github.com/{address[prefix.end() :]}"
    reference, fragment = _parse_address(unquote(address).rstrip("/")), unquote(fragment)
    if not reference:
        return None
    # A parameter's value may be a token, so only its name is shown.
    names = (parameter.partition("=")[0] for parameter in query.split("&"))
    unused = [f"?{name}" for name in names if not re.fullmatch(_DISPLAY_PARAMETER, name)]
    # On the page of a file, and on a tab of the repository's, the fragment is a heading that the reader had reached.
    is_document = "/blob/" in address or bool(re.search(r"(?:^|&)tab=[\w-]+-ov-file", query))
    # A folder's page shows its README too, but there a fragment with a digit may be meant as a version.
    is_document = is_document or ("/tree/" in address and not re.search("[0-9]", fragment))
    if fragment == "readme" or (is_document and not re.search(r"@|^[0-9a-fA-F]{7,}$", fragment)):
        fragment = ""
    if prefix and not reference.place and (ref := re.fullmatch(_REF_AND_SKILL, fragment)) and ".." not in ref[1]:
        if re.fullmatch(_SHORTENED_COMMIT, ref[1]):
            return None
        reference = reference._replace(skill=ref[2] or "", place=ref[1], is_ref=True)
        if is_commit(ref[1].lower()):
            reference = reference._replace(commit=ref[1], place="", is_ref=False)
    elif not re.fullmatch(_LINE_ANCHOR, fragment):
        unused.append(f"#{fragment}")
    if unused:
        part = one_line(unused[0], 80)
        raise SingularError(f'that URL is not a valid skill reference with "{part}" in it', _WITH_REF)
    return reference


def _parse_address(url: str) -> Reference | None:
    if page := re.fullmatch(_REGISTRY_URL, url):
        return Reference(page[1], page[2], page[3] or "")
    if tree := re.fullmatch(_GITHUB_URL, url):
        folders = tree[3].removesuffix("/SKILL.md").split("/") if tree[3] else []
        if all(re.fullmatch(_FOLDER, folder) for folder in folders):
            return Reference(tree[1], tree[2], place="/".join(folders))
    return None


def exact_reference(text: object) -> Reference | None:
    """Parse only `owner/repo@skill`, the form that registries, locks and packs must use."""
    found = _SHORT.fullmatch(text) if isinstance(text, str) else None
    if not found or found[3] or not found[4]:
        return None
    return Reference(found[1].lower(), found[2].lower(), found[4])


def is_commit(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"[0-9a-f]{40}", text))


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """The registry's usual id for a skill of this name."""
    kept = re.sub(r"[^a-z0-9-]", "", re.sub(r"[\s_]+", "-", name.lower()))
    return re.sub(r"-+", "-", kept).strip("-")[:MAX_SEGMENT_CHARS].rstrip("-")


def folder_name(name: str) -> str:
    """The folder that the `skills` CLI would give it, so that both tools see the same skill."""
    return re.sub(r"[^a-z0-9._]+", "-", name.lower())[:MAX_SEGMENT_CHARS].strip(".-")


def skill_id(name: str, folder: str) -> str:
    """The one spelling that Singular gives a skill in references; empty if neither name can be spelled."""
    spellings = (name.lower(), slug(name), folder.lower(), slug(folder))
    return next((spelling for spelling in spellings if re.fullmatch(_SKILL, spelling)), "")
