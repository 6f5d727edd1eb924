"""Changing config.json: lock, read again, change, check, replace. Unknown keys stay."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from singular.config.context import Context
from singular.config.settings import auto_is_allowed
from singular.config.settings_checks import check_config
from singular.config.settings_table import CONFIG_VERSION, SETTINGS
from singular.system.errors import SingularError
from singular.system.json_files import read_object, write_object


class ConfigDraft:
    """The file's content while it is being changed, by dotted key. The environment plays no part."""

    def __init__(self, content: dict[str, Any], path: str) -> None:
        self.content = content
        self._path = path

    def __getitem__(self, key: str) -> Any:
        """A copy of the value in its normal form, or of the default. Assign it to change it."""
        values, problems, _ = check_config(self.content, self._path)
        if wrong := [problem for problem in problems if f'"{key}"' in problem]:
            raise SingularError(wrong[0], "correct it there first")
        return copy.deepcopy(values.get(key, SETTINGS[key][0]))

    def __setitem__(self, key: str, value: Any) -> None:
        section, _, name = key.rpartition(".")
        if not section or key in self.content:
            self.content[key] = value
        elif isinstance(self.content.setdefault(section, {}), dict):
            self.content[section][name] = value
        else:
            raise SingularError(f'{self._path}: "{section}" must be an object in braces', "correct it there first")

    def __delitem__(self, key: str) -> None:
        """Go back to the default."""
        section, _, name = key.rpartition(".")
        self.content.pop(key, None)
        if section and isinstance(self.content.get(section), dict):
            self.content[section].pop(name, None)


@contextmanager
def editing_config(context: Context) -> Iterator[ConfigDraft]:
    """Yield the config to change. It is saved, and `context.settings` reloaded, if the block ends well."""
    path = context.settings.path
    with context.lock("config"):
        before = read_object(path)
        draft = ConfigDraft(copy.deepcopy(before), path)
        draft["version"] = draft["version"]  # Refuses a file from a newer Singular.
        yield draft
        known_problems = check_config(before, path)[1]
        for problem in check_config(draft.content, path)[1]:
            if problem not in known_problems:
                raise SingularError(problem, "nothing was changed")
        if {"version": CONFIG_VERSION, **before} != {"version": CONFIG_VERSION, **draft.content}:
            write_object(path, draft.content)
    context.reload_settings()


def require_usable_mode(context: Context, mode: str | None) -> None:
    if mode == "auto" and not auto_is_allowed(context.environment):
        raise SingularError('mode "auto" counts only in the default config file', "unset SINGULAR_HOME first")
