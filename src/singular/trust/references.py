"""References to skills: `owner/repo[/path][#ref][@skill]`, and the URLs that people paste instead.

No part can become a flag of git, or a `..` in a path.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from singular.system.errors import SingularError
from singular.system.text import one_line
from singular.trust.names import is_skill_id, wide_slug

MAX_REFERENCE_CHARS = 1000
# The branch in a `place` that stands for the default one.
HEAD = "HEAD"

_OWNER = r"[A-Za-z0-9][A-Za-z0-9-]{0,99}"
_REPO = r"(?!(?i:\.git)(?![\w-]))[._]?[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
# Letters of any script. A range up to U+10FFFF would take a hook several milliseconds to compile.
# No character may match both alternatives, here or in _FOLDER: a refusal would then take exponential time.
_SKILL = r"(?:[A-Za-z0-9_.:-]|[^\0-\x7f\s]){1,100}"
_COMMIT = r"[0-9a-fA-F]{40}"
_SHORT = re.compile(rf"({_OWNER})/({_REPO})(?:#({_COMMIT}))?(?:@({_SKILL}))?")
# The other patterns are compiled on demand, which spares a hook several milliseconds.
_WITH_PATH = rf"({_OWNER})/({_REPO})(?:/([^#@?]*))?(?:#([^@]*))?(?:@({_SKILL}))?"
_REGISTRY_URL = rf"(?i:(?:https?://)?(?:www\.)?skills\.sh)/({_OWNER})/({_REPO})(?:/({_SKILL}))?"
_GITHUB_URL = rf"(?i:(?:https?://)?(?:www\.)?github\.com)/({_OWNER})/({_REPO})(?:/(?:tree|blob)/(.+))?"
_GITHUB_PREFIX = re.compile(r"(?i:(?:https?://)?(?:www\.)?github\.com/|git@github\.com:)")
_FOLDER = r"(?!\.\.?$)(?![ :+@()-])(?:[A-Za-z0-9_ .:+@()-]|[^\0-\x7f\s]){1,100}"
_URL_PARTS = r"(?s)([^?#]*)(?:\?([^#]*))?(?:#(.*))?"
_REF = r"(?!.*[./]\.)\w[\w.+/-]{0,199}"
_SHORTENED_COMMIT = r"(?i)(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,39}"
# These change how a page looks, or say where a link was clicked. Any other part may choose content.
_DISPLAY_PARAMETER = r"|plain|raw|tab|utm_\w+"
_LINE_ANCHOR = r"|L[0-9]+(?:C[0-9]+)?(?:-L[0-9]+(?:C[0-9]+)?)?"
_FORM = (
    "write owner/repo@skill or owner/repo#REF@skill (a commit needs all 40 digits), or paste a GitHub or skills.sh URL"
)
_WITH_REF = "leave it out; a branch or tag goes in owner/repo#REF@skill, or in a tree/REF/path URL"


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
        """The short form. It parses to the same reference, unless a folder has an `@` or ends in a space."""
        start, ref = self.repository, self.place if self.is_ref else self.commit
        if self.place and not self.is_ref:
            start += f"/{self.place[len(HEAD) + 1 :]}" if self.place.startswith(f"{HEAD}/") else f"/tree/{self.place}"
        return start + (f"#{ref}" if ref else "") + (f"@{self.skill}" if self.skill else "")


def parse_reference(text: str) -> Reference:
    """Parse a reference or URL. Owner and repository are lower-cased, since GitHub ignores their case."""
    given = text.strip()
    reference = _parse(given) if len(given) <= MAX_REFERENCE_CHARS else None
    if reference and not reference.skill.isascii():
        reference = reference._replace(skill=wide_slug(reference.skill) or "?")
    repo = reference.repo.lower().removesuffix(".git") if reference else ""
    if reference is None or repo.endswith(".git") or (reference.skill and not is_skill_id(reference.skill)):
        raise SingularError(f'"{one_line(without_credentials(given), 80)}" is not a valid skill reference', _FORM)
    return reference._replace(owner=reference.owner.lower(), repo=repo, commit=reference.commit.lower())


def without_credentials(text: str) -> str:
    """A word that the user gave, safe to show: a URL's user, password and query may be secrets."""
    return one_line(re.sub(r"(?<=//)[^/]*@|\?[^/@]*=.*", "", text[:MAX_REFERENCE_CHARS]), 200)


def _parse(text: str) -> Reference | None:
    text = text[len("github:") :] if text.lower().startswith("github:") else text
    prefix = _GITHUB_PREFIX.match(text)
    if short := _SHORT.fullmatch(text, prefix.end() if prefix else 0):
        return Reference(short[1], short[2], short[4] or "", short[3] or "")
    if shorthand := re.fullmatch(_WITH_PATH, text):
        owner, repo, path, ref, skill = shorthand.groups()
        return _in_folder(Reference(owner, repo, skill or ""), (path or "").rstrip("/"), ref)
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
    if prefix and not reference.place and (found := re.fullmatch(rf"({_REF})(?:@({_SKILL}))?", fragment)):
        reference = _at_ref(reference._replace(skill=found[2] or ""), found[1])
    elif not re.fullmatch(_LINE_ANCHOR, fragment):
        unused.append(f"#{fragment}")
    if unused:
        part = one_line(unused[0], 80)
        raise SingularError(f'that URL is not a valid skill reference with "{part}" in it', _WITH_REF)
    return reference


def _parse_address(url: str) -> Reference | None:
    if page := re.fullmatch(_REGISTRY_URL, url):
        return Reference(page[1], page[2], page[3] or "")
    tree = re.fullmatch(_GITHUB_URL, url)
    return _in_place(Reference(tree[1], tree[2]), tree[3] or "") if tree else None


def _in_folder(reference: Reference, path: str, ref: str | None) -> Reference | None:
    if ref is None and re.match("(?:tree|blob)/.", path):  # A URL that was copied without its host.
        return _in_place(reference, path[len("tree/") :])
    at_ref = reference if ref is None else _at_ref(reference, ref)
    return _in_place(reference, f"{ref or HEAD}/{path}") if at_ref and path else at_ref


def _at_ref(reference: Reference, ref: str) -> Reference | None:
    if is_commit(ref.lower()):
        return reference._replace(commit=ref)
    is_name = re.fullmatch(_REF, ref) and not re.fullmatch(_SHORTENED_COMMIT, ref)
    return reference._replace(place=ref, is_ref=True) if is_name else None


def _in_place(reference: Reference, place: str) -> Reference | None:
    folders = place.removesuffix("/SKILL.md").split("/") if place else []
    is_valid = place.isprintable() and all(re.fullmatch(_FOLDER, folder) for folder in folders)
    return reference._replace(place="/".join(folders)) if is_valid else None


def exact_reference(text: object) -> Reference | None:
    """Parse only `owner/repo@skill`, the form that registries, locks and packs must use."""
    found = _SHORT.fullmatch(text) if isinstance(text, str) else None
    if not found or found[3] or not is_skill_id(found[4] or ""):
        return None
    return Reference(found[1].lower(), found[2].lower(), found[4])


def is_commit(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"[0-9a-f]{40}", text))
