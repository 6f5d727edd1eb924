"""Turning a skill's symlinks into the files that they lead to, in the same commit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator

from singular.remote.transport.repository import Entry
from singular.trust.tree import MAX_FILES, MAX_PATH_DEPTH, SUBMODULE, SYMLINK

# Of the names and `..` on the way to a link's end. It stops loops, and bounds the time.
MAX_LINK_STEPS = 100


class CommitTree:
    """The paths of one commit. `target_of` reads the link at a path."""

    def __init__(self, entries: dict[str, Entry], target_of: Callable[[str], str]) -> None:
        self._entries, self._target_of = entries, target_of
        self._paths = sorted(entries)

    def below(self, folder: str) -> dict[str, Entry]:
        """A folder's entries, by their paths in it."""
        if not folder:
            return self._entries
        # "0" is the character after "/".
        paths = self._paths[bisect_left(self._paths, f"{folder}/") : bisect_left(self._paths, f"{folder}0")]
        return {path[len(folder) + 1 :]: self._entries[path] for path in paths}

    def without_links(self, folder: str) -> dict[str, Entry]:
        """As `below`, with links replaced. One that dangles, loops or leaves the repository stays, to be refused."""
        found: dict[str, Entry] = {}
        for path, entry in self._expanded(folder, (folder,)):
            found[path] = entry
            if len(found) > MAX_FILES:  # Links to folders can multiply files without end.
                return self.below(folder)
        return found

    def _expanded(self, folder: str, entered: tuple[str, ...]) -> Iterator[tuple[str, Entry]]:
        for path, entry in self.below(folder).items():
            real = self._real_path(f"{folder}/{path}".lstrip("/")) if entry.mode == SYMLINK else ""
            if real in self._entries:
                yield path, entry if self._entries[real].mode == SUBMODULE else self._entries[real]
            elif real and self._can_enter(real, entered):
                yield from ((f"{path}/{inner}", one) for inner, one in self._expanded(real, (*entered, real)))
            else:
                yield path, entry

    def _can_enter(self, folder: str, entered: tuple[str, ...]) -> bool:
        is_above = any(f"{one}/".startswith(f"{folder}/") for one in entered)
        return not is_above and len(entered) < MAX_PATH_DEPTH and bool(self.below(folder))

    def _real_path(self, path: str) -> str:
        """Where `path` leads, as a file system would follow it; "" for the root, or for nowhere in the repository."""
        reached: list[str] = []
        waiting = path.split("/")[::-1]
        for _ in range(MAX_LINK_STEPS):
            if not waiting:
                return "/".join(reached)
            part = waiting.pop()
            if part == "..":
                if not reached:
                    return ""
                reached.pop()
            elif part not in ("", "."):
                here = "/".join([*reached, part])
                if here in self._entries and self._entries[here].mode == SYMLINK:
                    target = self._target_of(here)
                    if not target or target.startswith("/") or target.count("/") > MAX_LINK_STEPS:
                        return ""
                    waiting += target.split("/")[::-1]
                else:
                    reached.append(part)
        return ""
