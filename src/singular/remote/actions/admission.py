"""Whether a skill may be installed, judged from its download, or again from its folder once it is."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from singular.config.environment import Environment
from singular.remote.installed.installs import PROJECT, Install
from singular.remote.installed.lock_file import lock_beside, project_lock
from singular.remote.installed.skill_folders import read_entry, walk
from singular.remote.records import Fetched
from singular.system.errors import SingularError, describe_os_error
from singular.trust.consent import FLAGS
from singular.trust.file_kinds import LFS_NEXT_STEP, LFS_POINTER, host_config, lfs_pointers
from singular.trust.inspection import REFUSED, Finding, Grant, inspect_folder
from singular.trust.names import folder_name
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import File, check_size, folded

MAX_LISTED = 200


def listed(items: Sequence[object]) -> str:
    """Format items one to a line, indented, for the end of a message."""
    more = [f"and {len(items) - MAX_LISTED:,} more"] if len(items) > MAX_LISTED else []
    return "".join(f"\n    {item}" for item in [*items[:MAX_LISTED], *more])


def listed_differences(changed: Sequence[tuple[str, str]]) -> str:
    return listed([f"{what}: {sanitize_line(path, 240)}" for path, what in changed])


def require_real_files(skill: Fetched) -> None:
    if pointers := [f"{sanitize_line(path, 240)}: {LFS_POINTER}" for path in lfs_pointers(skill.files)]:
        raise SingularError(f"refused {skill.record.reference}, as it has{listed(pointers)}", LFS_NEXT_STEP)


def admit(skill: Fetched, grants: Sequence[Grant] = ()) -> list[Finding]:
    """Refuse a skill that may never be installed. Returns the findings that need the user's consent."""
    reference, findings = skill.record.reference, inspect_folder(skill.files, grants)
    if folder_name(skill.record.parsed.skill) == "singular":
        raise SingularError(f"refused {reference}: a skill of that name would take over the /singular command")
    require_real_files(skill)
    if refused := [finding for finding in findings if finding.tier == REFUSED]:
        raise SingularError(
            f"refused {reference}: it can never be installed, as it has{listed(refused)}",
            f"`singular load {reference}` gives the model its sanitized text instead",
        )
    return findings


class ConsentError(SingularError):
    """A skill has `findings` that the user has not allowed. `items` lists them, or what changed in them."""

    def __init__(
        self, reference: str, items: dict[str, list[str]], findings: list[Finding], *, has_changed: bool
    ) -> None:
        self.flags, self.items = [FLAGS[tier] for tier in items], [item for tier in items.values() for item in tier]
        self.findings, self.has_changed = findings, has_changed
        cause = "as this differs from what you allowed:" if has_changed else "as it has"
        super().__init__(
            f"{reference} needs {' and '.join(self.flags)}, {cause}{listed(self.items)}",
            f"read them, then repeat the command in a terminal with {' '.join(self.flags)}"
            + "; `singular outdated --diff` shows the lines" * has_changed,
        )


def objections(install: Install) -> list[str]:
    """Why `add` would refuse an installed skill, whatever the flags. An earlier release may have let it through."""
    # A project's link could lead anywhere, and fails verification as it is.
    if not os.path.isdir(install.folder) or (install.scope == PROJECT and os.path.islink(install.folder)):
        return []
    try:
        files = _files_to_inspect(install)
    except (OSError, SingularError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else error.message
        return [f"files that cannot be inspected: {cause}"]
    findings = [*(Finding(REFUSED, path, LFS_POINTER) for path in lfs_pointers(files)), *inspect_folder(files)]
    return [str(finding) for finding in findings if finding.tier == REFUSED] if files else []


def _files_to_inspect(install: Install) -> list[File]:
    """The installed files, and any added since that a host acts on. A script's `node_modules` is not the skill."""
    files: list[File] = []
    size = 0
    for path, entry in walk(install.folder):
        if path in install.files or host_config(path) or folded(entry.name) == "skill.md":
            size += entry.stat(follow_symlinks=False).st_size
            check_size("it", len(files) + 1, size)
            files.append(read_entry(path, entry))
    return sorted(files)


def refusal(environment: Environment, install: Install, found: list[str]) -> SingularError:
    options = ["--scope", install.scope]
    if install.scope == PROJECT:
        root = lock_beside(environment, install.folder).root
        options += ["--cwd", root] if root != project_lock(environment).root else []
    remove = shlex.join(["singular", "remove", install.name, *options])
    update = shlex.join(["singular", "add", install.name, "--update", *options])
    return SingularError(
        f"{install.record.reference} in {install.folder} would be refused today, as it has{listed(found)}",
        f"run `{remove}`, or `{update}` if its author has fixed that",
    )


def require_acceptable(environment: Environment, install: Install) -> None:
    if found := objections(install):
        raise refusal(environment, install, found)
