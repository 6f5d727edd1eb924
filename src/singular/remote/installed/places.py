"""Where an installed skill goes: one copy in its first host's folder, and a link to it in each other host's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from singular.config.environment import Environment
from singular.config.host_table import DEFAULT_HOST, HOST_TABLE
from singular.config.project_links import require_safe_links
from singular.hosts import host_named
from singular.remote.installed.installs import Install
from singular.system.errors import SingularError, describe_os_error
from singular.system.paths import is_within


class Places:
    """The hosts' skills folders in the project at `root`, or with no root, the user's own."""

    def __init__(self, environment: Environment, root: str = "") -> None:
        self._environment, self.root = environment, root
        self.folder_of = cache(self._folder_of)
        self.real: Callable[[str], str] = cache(os.path.realpath)

    def _folder_of(self, host_name: str) -> str:
        host = host_named(host_name)
        if self.root and not host.reads_project_file:
            raise SingularError(f"{host.title} reads no skills from a project", "install for it with --scope user")
        return host.skills_folder(self._environment, self.root or None)

    @cached_property
    def hosts_by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in HOST_TABLE:
            with suppress(SingularError):
                found.setdefault(self.real(self.folder_of(name)), []).append(name)
        return found

    def placed(self, install: Install, name: str, hosts: Sequence[str]) -> Install:
        """`install` with its folder and links for these hosts. Hosts that share a folder need no link."""
        hosts = tuple(dict.fromkeys(hosts)) or (DEFAULT_HOST,)
        folders: dict[str, str] = {}
        for folder in map(self.folder_of, hosts):
            folders.setdefault(self.real(folder), os.path.join(folder, name))
        first, *links = folders.values()
        return install._replace(
            folder=first, links=tuple(links), stored_hosts=() if hosts == (DEFAULT_HOST,) else hosts
        )

    def may_read(self, real_folder: str) -> bool:
        """False for a folder outside the project, to which one of its links leads."""
        return not self.root or is_within(real_folder, self.real(self.root))

    def require_contained(self, hosts: Iterable[str]) -> None:
        for folder in {self.folder_of(host) for host in hosts} if self.root else ():
            require_safe_links(self._environment, folder, self.root, is_folder=True)


def is_link_to(link: str, folder: str) -> bool:
    return os.path.islink(link) and os.path.normpath(
        os.path.join(os.path.realpath(os.path.dirname(link)), os.readlink(link))
    ) in (folder, _with_real_parent(folder))


def is_stranded(link: str) -> bool:
    """Whether it is a link of ours whose skills folder has since been moved, as into a dotfiles repository."""
    dangles = os.path.islink(link) and not os.path.exists(link)
    return dangles and os.readlink(link).endswith(os.path.join("", "skills", os.path.basename(link)))


def _with_real_parent(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def missing_links(install: Install) -> list[str]:
    return [link for link in install.links if not is_link_to(link, install.folder)]


def make_links(install: Install) -> None:
    """The links are relative, so that they hold in another clone."""
    for link in missing_links(install):
        try:
            remove_links([link], install.folder)
            os.makedirs(parent := os.path.dirname(link), exist_ok=True)
            os.symlink(os.path.relpath(_with_real_parent(install.folder), os.path.realpath(parent)), link, True)
        except (OSError, ValueError) as error:
            cause = (error.strerror or describe_os_error(error)) if isinstance(error, OSError) else error
            next_step = "check that folder; on Windows, links need Developer Mode and one drive"
            raise SingularError(f"the link {link} could not be made: {cause}", next_step) from None


def remove_links(links: Iterable[str], folder: str) -> None:
    for link in links:
        if is_link_to(link, folder) or is_stranded(link):
            os.unlink(link)


def skills_in(folder: str) -> Iterator[str]:
    """The paths in a skills folder that hold a SKILL.md, at any depth, since some hosts look deeper."""
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if any(file.lower() == "skill.md" for _, _, files in os.walk(path) for file in files):
            yield path
