"""The library as a model gets it: a folder that the model added is no way round what the user ruled out."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Callable

from singular.library.library import Library
from singular.skills.skill import Root, Skill
from singular.system.paths import is_within


class ServedLibrary(Library):
    def _apply_policy(self, namesakes: list[Skill], with_name: Callable[[str], list[Skill]]) -> list[Skill]:
        judged = super()._apply_policy(namesakes, with_name)
        for skill in judged:
            is_given = skill.shadowed_by or not skill.excluded
            if is_given and not skill.root.confirmed and (reason := self._ruled_out_as_hosts(skill, with_name)):
                skill.excluded, skill.shadowed_by = reason, None
        return judged

    @cached_property
    def _host_folders(self) -> dict[Root, str]:
        return {root: os.path.realpath(root.path) for root in self.roots if root.origin != "library" and not root.off}

    def _ruled_out_as_hosts(self, skill: Skill, with_name: Callable[[str], list[Skill]]) -> str:
        """The host has other names for its files, such as `plugin:skill`, and the user's rules use those."""
        real = os.path.realpath(skill.path)
        for name in _host_names(skill, real, self._host_folders):
            for own in with_name(name):
                is_same = own.root in self._host_folders and os.path.realpath(own.path) == real
                if is_same and (reason := self.policy.exclusion(own)):
                    return f"the same file as the skill {own.name}: {reason}"
        return ""


def _host_names(skill: Skill, real_path: str, host_folders: dict[Root, str]) -> Iterator[str]:
    for root, folder in host_folders.items():
        if is_within(real_path, folder):
            *folders, file = os.path.relpath(real_path, folder).split(os.sep)
            parts = folders if file.lower() == "skill.md" else [*folders, file[:-3]]
            for name in (":".join(parts), os.path.basename(os.path.dirname(real_path)), skill.name):
                yield f"{root.prefix}:{name}" if root.prefix else name
