"""Where skills are in a repository, and which of them a name means. These are the rules of the `skills` CLI."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from singular.skills.frontmatter import decode, split_frontmatter
from singular.system import quick_json
from singular.system.json_files import as_object
from singular.trust.names import is_same_name, skill_ids

MARKETPLACE, PLUGIN = ".claude-plugin/marketplace.json", ".claude-plugin/plugin.json"
SKILLS_CLI_LOCK = "skills-lock.json"
MANIFESTS = (MARKETPLACE, PLUGIN, SKILLS_CLI_LOCK)
MAX_MANIFEST_PLACES = 2000

_CONTAINERS = ("skills", "skills/.curated", "skills/.experimental", "skills/.system")
_FIRST_AGENT_FOLDERS = (".agents/skills", ".claude/skills")
_IGNORED = frozenset(("node_modules", ".git", "dist", "build", "__pycache__"))


class RepoSkill(NamedTuple):
    """A skill as its SKILL.md describes it. It is `complete` if it has both a name and a description."""

    path: str
    name: str
    id: str
    text: str
    complete: bool
    internal: bool
    ids: tuple[str, ...] = ()
    description: str = ""


def parse_skill(path: str, document: bytes, default_name: str) -> RepoSkill:
    text = decode(document)
    fields = split_frontmatter(text).fields
    name, description = fields.get("name"), fields.get("description")
    folder = posixpath.basename(path) or default_name
    complete = all(isinstance(value, str) and value.strip() for value in (name, description))
    name = name.strip()[:200] if isinstance(name, str) and name.strip() else folder
    internal = as_object(fields.get("metadata")).get("internal") is True
    ids, summary = tuple(skill_ids(name, folder)), description.strip() if isinstance(description, str) else ""
    return RepoSkill(path, name, ids[0] if ids else "", text, complete, internal, ids, summary)


def told_apart(skills: Iterable[RepoSkill]) -> Iterator[RepoSkill]:
    """Give a skill its other id if the usual one, which drops all but ASCII, is that of an earlier skill."""
    names: dict[str, str] = {}
    for skill in skills:
        is_taken = names.setdefault(skill.id, skill.name) != skill.name
        yield skill._replace(id=skill.ids[-1]) if is_taken and skill.ids else skill


def match_rank(wanted: str, name: str, path: str) -> int | None:
    """How well `wanted` matches a skill: 0 exact name, 1 name in any case, 2 slug, 3 folder; None for no match."""
    folder = posixpath.basename(path).lower()
    tests = (
        wanted == name,
        wanted.lower() == name.lower(),
        is_same_name(wanted, name),
        wanted.lower() == folder or is_same_name(wanted, folder),
    )
    return tests.index(True) if True in tests else None


def choose(wanted: str, skills: Sequence[RepoSkill]) -> RepoSkill | None:
    ranks = {one: rank for one in distinct(skills) if (rank := match_rank(wanted, one.name, one.path)) is not None}
    by_folder = (skill for skill in skills if skill.id and match_rank(wanted, "", skill.path) is not None)
    return min(ranks, key=lambda skill: (not skill.complete, ranks[skill])) if ranks else next(by_folder, None)


def distinct(skills: Iterable[RepoSkill]) -> list[RepoSkill]:
    """One skill for each id: the first complete one, or else the first."""
    first: dict[str, RepoSkill] = {}
    for skill in sorted(skills, key=lambda skill: not skill.complete):
        if skill.id:
            first.setdefault(skill.id, skill)
    return list(first.values())


def search_order(folders: Iterable[str], manifests: dict[str, bytes]) -> tuple[list[str], list[str]]:
    """The `folders` in the usual places, in order; and the others, which count if none of those is a whole skill."""
    present = sorted(set(folders) - {""})
    found = [folder for folder in present if "/" not in folder]
    agent_folders = sorted({"/".join(folder.split("/")[:2]) for folder in present if _is_agent_folder(folder)})
    locked = as_object(_manifest(manifests, SKILLS_CLI_LOCK).get("skills"))
    for container in _CONTAINERS:
        found += _below(container, present, 3, hidden=False)
    for container in dict.fromkeys([*_FIRST_AGENT_FOLDERS, *agent_folders]):
        found += [folder for folder in _below(container, present, 3) if posixpath.basename(folder) not in locked]
    for place in _manifest_places(manifests)[:MAX_MANIFEST_PLACES]:
        found += [place] if place in present else _below(place, present, 1)
    anywhere = (folder for folder in present if folder.count("/") < 5 and not _IGNORED & set(folder.split("/")))
    unlocked = (folder for folder in anywhere if not (_is_agent_folder(folder) and folder.split("/")[-1] in locked))
    usual = dict.fromkeys(found)
    return list(usual), [folder for folder in unlocked if folder not in usual]


def outermost(folders: Sequence[str]) -> list[str]:
    """`folders` without those inside another skill, which are only files of that skill."""
    known = set(folders)
    return [
        folder
        for folder in folders
        if not any("/".join(folder.split("/")[:depth]) in known for depth in range(1, folder.count("/") + 1))
    ]


def _is_agent_folder(folder: str) -> bool:
    return folder.startswith(".") and folder.split("/")[1:2] == ["skills"]


def _below(container: str, present: list[str], levels: int, *, hidden: bool = True) -> list[str]:
    prefix = f"{container}/"
    inside = [folder for folder in present if folder.startswith(prefix) and folder.count("/", len(prefix)) < levels]
    inside = [folder for folder in inside if not _IGNORED & set(folder[len(prefix) :].split("/")[:-1])]
    return sorted(outermost(inside), key=lambda folder: not hidden and folder[len(prefix)] == ".")


def _manifest(manifests: dict[str, bytes], path: str) -> dict[str, Any]:
    try:
        return as_object(quick_json.loads(manifests.get(path, b"{}")))
    except ValueError:
        return {}


def _manifest_places(manifests: dict[str, bytes]) -> list[str]:
    marketplace = _manifest(manifests, MARKETPLACE)
    root = as_object(marketplace.get("metadata")).get("pluginRoot")
    plugins = [(root if isinstance(root, str) else ".", plugin) for plugin in _as_list(marketplace.get("plugins"))]
    places = []
    for base, plugin in [*plugins, (".", _manifest(manifests, PLUGIN))]:
        source = plugin.get("source", "./") if isinstance(plugin, dict) else None
        if isinstance(source, str) and source.startswith("./"):
            named = [path for path in _as_list(plugin.get("skills")) if isinstance(path, str) and path.startswith("./")]
            places += [posixpath.normpath(posixpath.join(base, source, path)) for path in (*named, "skills")]
    return list(dict.fromkeys(places))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
