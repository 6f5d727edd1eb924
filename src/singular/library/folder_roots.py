"""The library folders as roots, in order of precedence."""

from __future__ import annotations

from singular.config.settings_checks import folder_entry
from singular.skills.skill import Root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from singular.config.context import Context


def folder_path(context: Context, configured: str) -> str:
    """The absolute path of a configured folder. A relative one starts at the config's folder, never at a project."""
    return context.environment.expand(configured.strip(), context.environment.state_dir)


def by_precedence(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Sort `folders` entries by priority. Those that the user has not confirmed come last."""
    return sorted(entries, key=lambda entry: (not entry.get("confirmed", True), -entry["priority"]))


def library_roots(context: Context, extra_folders: Sequence[str] = ()) -> list[Root]:
    extra = [folder_entry(context.environment.expand(path)) for path in extra_folders]
    roots: dict[str, Root] = {}
    for entry in extra + by_precedence(context.settings["folders"]):
        root = Root(folder_path(context, entry["path"]), "library", "library")
        root.entry, root.off = entry, "" if entry["enabled"] else "its folder is disabled"
        roots.setdefault(root.path, root)
    return list(roots.values())
