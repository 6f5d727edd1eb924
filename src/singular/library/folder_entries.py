"""The `folders` entries of the config: finding one, giving it an alias, and warnings about a new one."""

from __future__ import annotations

import os
import re
from typing import Any

from singular.config.context import Context
from singular.hosts import routing_hosts
from singular.hosts.claude.settings import ClaudeSettings
from singular.library.folder_roots import folder_path
from singular.system.errors import UsageError
from singular.system.paths import is_within

Entry = dict[str, Any]


def typed_path(context: Context, text: str) -> str:
    """The absolute form of a path that a user or a model gave."""
    try:
        is_path = bool(text.strip()) and b"\0" not in os.fsencode(text)
    except UnicodeError:
        is_path = False
    if not is_path:
        raise UsageError("the path is blank, or has a character that no path can have")
    return context.environment.expand(text)


def entry_at(context: Context, entries: list[Entry], text: str) -> Entry | None:
    """The entry for a path, however it is spelled."""
    real = os.path.realpath(typed_path(context, text))
    return next((entry for entry in entries if os.path.realpath(folder_path(context, entry["path"])) == real), None)


def entry_called(entries: list[Entry], alias: str) -> Entry | None:
    wanted = alias.strip().lower()
    return next((entry for entry in entries if wanted and entry.get("alias", "").lower() == wanted), None)


def set_alias(entries: list[Entry], entry: Entry, alias: str) -> None:
    alias = alias.strip().lower()
    if not re.fullmatch(r"[a-z0-9]+(?:[-_/][a-z0-9]+)*", alias):
        raise UsageError(f'"{alias}" is not a valid alias', "use letters and digits, joined by single -, _ or /")
    holder = entry_called(entries, alias)
    if holder is not None and holder is not entry:
        raise UsageError(f'the alias "{alias}" is already used by {holder["path"]}', "choose another")
    entry["alias"] = alias


def override_note(context: Context) -> str:
    note = "SKILLFORGE_FOLDERS is set and replaces the config file's folders, which count only once it is unset."
    return note if "folders" in context.settings.from_environment else ""


def duplicate_source_hint(context: Context, path: str) -> str:
    """A warning for a folder that a host already loads by itself, or ""."""
    environment = context.environment
    if parts := _parts_below(path, os.path.join(environment.home, ".gemini", "extensions")):
        return (
            f'Gemini CLI loads this folder itself, as the extension "{parts[0]}". So that its skills do not load '
            "twice, disable it there with `gemini extensions disable`."
        )
    parts = _parts_below(path, os.path.join(environment.plugins_dir, "cache"))
    plugin = "@".join(reversed(parts[:2]))
    if not parts or ClaudeSettings(environment).enabled_plugins.get(plugin) is False:
        return _listed_by_host(context, path)
    source = f'the plugin "{plugin}"' if len(parts) > 1 else f'the plugins of the marketplace "{plugin}"'
    return (
        f"Claude Code loads this folder itself, as {source}. So that its skills do not load twice, "
        "disable that with /plugin."
    )


def _listed_by_host(context: Context, path: str) -> str:
    real = os.path.realpath(path)
    for host in routing_hosts():
        for root in (root for group in host.own_skills(context.environment).roots([]) for root in group):
            own = os.path.realpath(root.path)
            if not root.off and os.path.isdir(own) and (is_within(real, own) or is_within(own, real)):
                return (
                    f"{host.title} already lists the skills in {root.path}, and Singular routes them there as they "
                    "are. Registering them saves no context; moving them to a folder of their own does."
                )
    return ""


def _parts_below(path: str, store: str) -> list[str]:
    path, store = os.path.realpath(path), os.path.realpath(store)
    return os.path.relpath(path, store).split(os.sep) if path != store and is_within(path, store) else []
