"""Inspecting an installed skill again, as it lies on disk. An earlier release may have let it through."""

from __future__ import annotations

import os
import shlex

from singular.config.environment import Environment
from singular.remote.actions.admission import listed
from singular.remote.installed.installs import PROJECT, Install
from singular.remote.installed.lock_file import lock_beside, project_lock
from singular.remote.installed.skill_folders import read_entry, walk
from singular.system.errors import SingularError, describe_os_error
from singular.trust.file_kinds import host_config
from singular.trust.inspection import REFUSED, Finding, inspect_folder
from singular.trust.lfs import LFS_POINTER, lfs_pointers
from singular.trust.tree import File, check_size, folded


def objections(install: Install) -> list[str]:
    """Why `add` would refuse it now. What `--allow-scripts` lets through is none."""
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
    """Of the files added since, those that a host acts on: a script's `node_modules` or `.venv` is not the skill."""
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
