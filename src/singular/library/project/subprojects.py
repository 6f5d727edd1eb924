"""Finding the folders below the start that have a `.claude/skills` of their own."""

from __future__ import annotations

import os
import time

from singular.config.environment import Environment
from singular.system.files import read_or_empty
from singular.system.paths import ancestors, is_within

# The ignore file's folder, the pattern, a substring of every matching name, and whether a match is ignored.
Rule = tuple[str, str, str, bool]

MAX_FOLDERS = 50_000
MAX_SECONDS = 10
# Each costs the prompt hook a stat.
MAX_SUBPROJECTS = 2_000
_MAX_IGNORE_BYTES = 256 * 1024
# Skills in these are other people's, or test data, even where they are committed.
_NOT_ENTERED = {"node_modules", "vendor", "third_party", "site-packages", "Pods", "fixtures", "testdata"}


class SubprojectSearch:
    """A breadth-first search. `limit` names the limit that ended it; `is_cut_short` means `seconds` ran out first."""

    def __init__(self, environment: Environment, seconds: float) -> None:
        self.found: list[str] = []
        self.limit = ""
        self.is_cut_short = False
        self._start = environment.start_dir
        self._deadline = time.monotonic() + seconds
        # The home directory and `/` contain projects, but are not projects.
        if not environment.in_project(self._start):
            return
        above = [folder for folder in ancestors(self._start)[1:] if is_within(folder, environment.project_dir)]
        try:
            self._walk([rule for folder in reversed(above) for rule in _ignore_rules(folder)])
        except TimeoutError:
            self.is_cut_short = seconds < MAX_SECONDS
            self.limit = "" if self.is_cut_short else f"{MAX_SECONDS} seconds"

    def _walk(self, inherited: list[Rule]) -> None:
        folders = [(self._start, inherited)]
        for folder, rules in folders:
            names, has_ignore_file = self._subfolders(folder)
            has_skills = ".claude" in names and os.path.isdir(os.path.join(folder, ".claude", "skills"))
            if has_skills and folder != self._start:
                if len(self.found) == MAX_SUBPROJECTS:
                    self.limit = f"{MAX_SUBPROJECTS:,} packages with skills"
                    return
                self.found.append(folder)
            rules_here = rules + _ignore_rules(folder) if has_ignore_file else rules
            for name in names:
                path = os.path.join(folder, name)
                if name[0] == "." or name in _NOT_ENTERED or self._is_ignored(path, name, rules_here):
                    continue
                if len(folders) == MAX_FOLDERS:
                    self.limit = f"{MAX_FOLDERS:,} folders"
                    break
                folders.append((path, rules_here))

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _subfolders(self, folder: str) -> tuple[list[str], bool]:
        names, has_ignore_file = [], False
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if time.monotonic() > self._deadline:
                        break
                    has_ignore_file = has_ignore_file or entry.name == ".gitignore"
                    if entry.name == ".claude" or entry.is_dir(follow_symlinks=False):
                        names.append(entry.name)
        except OSError:
            pass
        self._check_time()
        return sorted(names), has_ignore_file

    def _is_ignored(self, path: str, name: str, rules: list[Rule]) -> bool:
        """Whether git ignores a folder. Claude Code skips those too, and it keeps the search out of build output."""
        self._check_time()
        for folder, pattern, piece, ignores in reversed(rules):
            if piece in name:
                from singular.skills.globs import path_matches

                self._check_time()
                if path_matches(pattern, path[len(folder) + 1 :].replace(os.sep, "/")):
                    return ignores
        return False


def _ignore_rules(folder: str) -> list[Rule]:
    text = read_or_empty(os.path.join(folder, ".gitignore"), _MAX_IGNORE_BYTES).decode("utf-8", "replace")
    rules = []
    for line in text.lstrip("\ufeff").splitlines():
        pattern = line.rstrip().removeprefix("!").removesuffix("/")
        if pattern and line[0] != "#":
            piece = max(pattern.rpartition("/")[2].replace("?", "*").split("*"), key=len)
            anchored = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
            # `a/**` is all that is inside `a`, but not `a` itself.
            rules.append((folder, f"{anchored}/*" if anchored.endswith("/**") else anchored, piece, line[0] != "!"))
    return rules
