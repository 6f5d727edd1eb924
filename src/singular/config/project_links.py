"""Where a project's symlinks may lead a write. Everything that changes a file in a project asks here first."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.system.errors import SingularError
from singular.system.paths import ancestors, is_within
from singular.system.text import one_line

# The folder that hosts share. Any other hidden folder is taken to belong to one program.
_SHARED_FOLDER = ".agents"


class ProjectLinkError(SingularError):
    """A symlink in a project would send a write somewhere unsafe."""

    def __init__(self, link: str, objection: str) -> None:
        super().__init__(f"{link} is a link that {objection}", "replace the symlink with a real file or folder")


def require_safe_links(environment: Environment, path: str, project: str, *, is_folder: bool = False) -> None:
    """Refuse `path` unless each project's link in it leads to the same kind of thing, in the same checkout.

    A link belongs to the checkout around it, or else to `project` if it lies there. Any other is the user's own.
    """
    places = (os.path.split(each) for each in reversed(ancestors(path)) if os.path.islink(each))
    links = [os.path.join(os.path.realpath(folder), name) for folder, name in places]
    owners = (_owner(environment, link, os.path.realpath(project)) for link in links)
    root = next(filter(None, owners), None)
    if root and (objection := _objection(path, root, is_folder)):
        link = [link for link in links if is_within(link, root)][-1]
        raise ProjectLinkError(link, f"{objection} (to {one_line(os.readlink(link), 240)})")


def _owner(environment: Environment, link: str, project: str) -> str | None:
    """The project that `link` belongs to. The home and the root are never one, even under version control."""
    folders = ancestors(link)[1:-1]
    if is_within(link, environment.real_home):
        folders = [folder for folder in folders if not is_within(environment.real_home, folder)]
    checkouts = (folder for folder in folders if os.path.exists(os.path.join(folder, ".git")))
    return next(checkouts, project if project in folders else None)


def _objection(path: str, root: str, is_folder: bool) -> str:
    real = os.path.realpath(path)
    # At a loop, `realpath` gives up and leaves the links after it unresolved.
    if any(map(os.path.islink, ancestors(real))):
        return "leads round in a loop"
    if real == root or not is_within(real, root):
        return "leaves the project"
    inside = ancestors(real)[: -len(ancestors(root))]
    if any(map(_is_git_folder, inside)):
        return "leads into git's own folder"
    name, *folders = map(os.path.basename, inside)
    if name != os.path.basename(path):
        return "leads to something else in the project"
    # Hosts share a folder of skills, but `settings.json` or `config.toml` means something else to each program.
    usual = {_SHARED_FOLDER, *os.path.relpath(path, root).split(os.sep)}
    if not is_folder and any(folder.startswith(".") and folder not in usual for folder in folders):
        return "leads to another program's file"
    return ""


def _is_git_folder(folder: str) -> bool:
    # With `--separate-git-dir`, and in a bare repository, it has another name.
    has_marks = all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects"))
    return has_marks or os.path.basename(folder).lower() == ".git"
