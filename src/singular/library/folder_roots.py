"""Library folders as roots, best first."""

from __future__ import annotations

from singular.config.settings_checks import folder_entry
from singular.skills.skill import Root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from singular.config.context import Context


def folder_path(context: Context, configured: str) -> str:
    """A relative path in the config starts at the config's folder, never at a project."""
    return context.environment.expand(configured.strip(), context.environment.state_dir)


def library_roots(context: Context, extra_folders: Sequence[str] = ()) -> list[Root]:
    """`extra_folders`, then the configured ones by priority; those that the user has not confirmed come last."""
    configured = sorted(
        context.settings["folders"], key=lambda entry: (not entry.get("confirmed", True), -entry["priority"])
    )
    roots: dict[str, Root] = {}
    for entry in (*(folder_entry(context.environment.expand(path)) for path in extra_folders), *configured):
        root = Root(folder_path(context, entry["path"]), "library", "library")
        root.entry, root.off = entry, "" if entry["enabled"] else "its folder is disabled"
        roots.setdefault(root.path, root)
    return list(roots.values())
