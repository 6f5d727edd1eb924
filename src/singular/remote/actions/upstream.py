"""What has changed upstream since a skill was installed or pinned, and above all what it has gained."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from singular.remote.actions.resolve import latest_or_packed, obtain
from singular.remote.budget import NetworkBudget
from singular.remote.failures import enforce
from singular.remote.installed.other_tools import ForeignSkill, as_installed, fingerprints
from singular.remote.installed.skill_folders import read_folder
from singular.remote.installed.store import stored_tree
from singular.remote.records import GITHUB, Fetched, SkillVersion
from singular.remote.sources.git_skills import open_skills
from singular.remote.sources.registered import GIT, INDEX, registered_sources
from singular.skills.frontmatter import decode, split_frontmatter
from singular.system.errors import SingularError
from singular.system.json_files import as_object
from singular.trust.inspection import inspect_folder
from singular.trust.references import parse_reference
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import SKILL_FILE, File, file_hashes, is_text

CURRENT, OUTDATED, UNCHECKED = "current", "outdated", "unchecked"
MAX_DIFF_LINES = 5000
_PROVENANCE = re.compile(r"github-\w+(-sha)?|local-path")


class Report(NamedTuple):
    """How a skill differs from upstream. `gained` lists new scripts and capabilities, and `altered` changed ones.

    `old` and `new` feed `diff`.
    """

    state: str
    reason: str = ""
    latest: SkillVersion | None = None
    changes: Sequence[tuple[str, str]] = ()
    gained: Sequence[str] = ()
    old: Sequence[File] = ()
    new: Sequence[File] = ()
    altered: Sequence[str] = ()


def check_record(
    network: NetworkBudget, record: SkillVersion, folder: str = "", hashes: dict[str, str] | None = None
) -> Report:
    try:
        new = latest_or_packed(network, record)
    except SingularError as error:
        return Report(UNCHECKED, error.message)
    if new.record.content_hash == record.content_hash:
        if new.record.packed_for:
            return Report(
                UNCHECKED, f"its source cannot be reached, and the pack {new.record.source} has nothing newer"
            )
        return Report(CURRENT, record.tag_move(new.record), new.record)
    stored = stored_tree(network.environment, record)
    old = stored.files if stored else _on_disk(folder)
    if hashes and not stored:
        # A local edit must not hide that upstream has gained the same thing.
        on_disk = file_hashes(old)
        old = [file for file in old if hashes.get(file.path) == on_disk[file.path]]
    return _compare(hashes or file_hashes(old), old, new)._replace(reason=record.tag_move(new.record))


def check_foreign(network: NetworkBudget, skill: ForeignSkill) -> Report:
    try:
        new, with_links = _foreign_upstream(network, skill)
    except SingularError as error:
        return Report(UNCHECKED, error.message)
    if skill.fingerprint in fingerprints(with_links):
        return Report(CURRENT, latest=new.record)
    copy, hash_is_uncertain = _on_disk(skill.folder), skill.has_uncertain_hash(with_links, network.environment)
    old, new = as_installed(copy), new._replace(files=as_installed(new.files))
    if not old and not skill.fingerprint:
        return Report(UNCHECKED, "it is not on disk, and its lock holds no hash")
    # `gh skill` rewrites the frontmatter, which is no change upstream.
    same = {file.path: file for file in new.files if file.path == SKILL_FILE}
    old = [same[one.path] if one.path in same and _content(one) == _content(same[one.path]) else one for one in old]
    report = _compare(file_hashes(old), old, new)
    if not report.changes and not report.gained:
        return Report(CURRENT, latest=new.record)
    # A copy that has the lock's hash is unedited, so what differs has changed upstream.
    if hash_is_uncertain and skill.fingerprint not in fingerprints(copy):
        return Report(UNCHECKED, "its lock's hash depends on how a locale sorts its file names, and no copy matches it")
    return report


def _foreign_upstream(network: NetworkBudget, skill: ForeignSkill) -> tuple[Fetched, list[File]]:
    """Fetch a skill in another tool's untrusted lock, only from an allowlisted owner or a registered source.

    Its files come a second time with their links as links, which is how those tools hash them.
    """
    origin = _host_and_path(skill.origin)
    sources = [source for source in registered_sources(network.context) if _host_and_path(source.url) == origin]
    if index := next((source for source in sources if source.kind == INDEX), None):
        fetched = obtain(network, parse_reference(f"{index.repository}@{skill.name}"), update=True)
        return fetched, fetched.files
    git_source = next((source for source in sources if source.kind == GIT), None)
    if not git_source and not origin.startswith(_host_and_path(GITHUB) + "/"):
        raise SingularError(f"{skill.origin or 'its source'} is neither allowlisted nor a registered source")
    reference = parse_reference(git_source.repository if git_source else origin)
    enforce(reference, network.gates.check(reference.repository, [skill.name], git_source.name if git_source else ""))
    skills = open_skills(network, reference._replace(place="", commit=""), git_source, skill.branch)
    listed = (skill.path is not None and skills.at(skill.path)) or skills.find(skill.name)
    return skills.fetch(listed), skills.fetch(listed, follow_links=False).files


def _host_and_path(url: str) -> str:
    """A URL's host and path, whether it is written for HTTPS or SSH."""
    bare = re.sub(r"^(?:\w+://)?(?:[^/@]*@)?(?:www\.)?", "", url.lower())
    return (bare if "://" in url else bare.replace(":", "/", 1)).rstrip("/").removesuffix(".git")


def _content(file: File) -> tuple[dict[str, Any], str]:
    """A SKILL.md's fields and body, without the provenance keys that `gh skill` adds."""
    frontmatter = split_frontmatter(decode(file.data).replace("\r\n", "\n"))
    own = {k: v for k, v in as_object(frontmatter.fields.get("metadata")).items() if not _PROVENANCE.fullmatch(k)}
    return {**frontmatter.fields, "metadata": own}, frontmatter.body.strip()


def _on_disk(folder: str) -> list[File]:
    try:
        return read_folder(folder) if os.path.isdir(folder) else []
    except (OSError, SingularError):
        return []


def _compare(before: dict[str, str], old: Sequence[File], new: Fetched) -> Report:
    after = file_hashes(new.files)
    changes = [
        (path, "added" if path not in before else "removed" if path not in after else "changed")
        for path in sorted({*before, *after})
        if before.get(path) != after.get(path)
    ]
    had, findings = {finding[:3]: finding.digest for finding in inspect_folder(old)}, inspect_folder(new.files)
    gained = [str(finding) for finding in findings if finding[:3] not in had]
    altered = [str(finding) for finding in findings if had.get(finding[:3], finding.digest) != finding.digest]
    return Report(OUTDATED, "", new.record, changes, gained, old, new.files, altered)


def diff(report: Report) -> str:
    """A unified diff of the changes. Hidden characters are escaped, so that a reviewer sees them."""
    old, new = ({file.path: file.data for file in files} for files in (report.old, report.new))
    lines: list[str] = []
    for path, _ in report.changes:
        sides, name = [old.get(path, b""), new.get(path, b"")], sanitize_line(path, 240)
        if not all(map(is_text, sides)) or max(side.count(b"\n") for side in sides) > MAX_DIFF_LINES:
            lines.append(f"{name} differs, and is binary or too long to show")
        else:
            before, after = (decode(side).replace("\r\n", "\n").split("\n") if side else [] for side in sides)
            lines += difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", lineterm="")
    return "\n".join("".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in line) for line in lines)
