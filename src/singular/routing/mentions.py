"""The files that a prompt mentions or an edit touches, as paths in the project."""

from __future__ import annotations

import os

from singular.skills.file_patterns import ProjectFile
from singular.system.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from singular.config.environment import Environment

MAX_PATH_CHARS = 500
# For each pattern, the words that hold its literal parts are tried, up to this many.
MAX_WORDS_TRIED = 20
_AROUND_PATHS = str.maketrans("\\\"'`<>,;|=“”‘’，。：；、「」（）", "/" + " " * 22)


def project_file(environment: Environment, path: str, base: str) -> ProjectFile:
    absolute, root = environment.expand(path, base), environment.project_dir
    if not is_within(absolute, root):
        absolute = os.path.realpath(absolute)
    inside = absolute[len(root) :].lstrip(os.sep) if is_within(absolute, root) else ""
    return ProjectFile(absolute.replace(os.sep, "/"), inside.replace(os.sep, "/"))


class Mentions:
    """The paths in a text. A relative one may start at the working folder or at the project's root."""

    def __init__(self, environment: Environment, text: str) -> None:
        self._environment = environment
        self._words = list(dict.fromkeys(text.replace("](", " ").translate(_AROUND_PATHS).split()))
        self._bases = dict.fromkeys((environment.cwd, environment.project_dir))

    def candidates(self, last_literal: str) -> Iterator[ProjectFile]:
        """The files that may match a pattern whose last literal part is this."""
        wanted = last_literal.rpartition("/")[2]
        # From a working folder that holds the literal part, any relative path may match.
        wanted = "" if wanted in self._environment.cwd[len(self._environment.project_dir) :] else wanted
        paths = filter(self._is_path, (_bare(word) for word in self._words if wanted in word))
        for _, path in zip(range(MAX_WORDS_TRIED), paths):
            for base in self._bases:
                yield project_file(self._environment, path, base)

    def _is_path(self, word: str) -> bool:
        if not word.strip("./") or len(word) > MAX_PATH_CHARS or "://" in word or not word.isprintable():
            return False
        # A plain word, such as Makefile, is a path only if there is such a file.
        return "/" in word or "." in word or any(os.path.isfile(os.path.join(base, word)) for base in self._bases)


def _bare(word: str) -> str:
    """A word without the marks of the sentence around it, an `@` before it, or a line number after it."""
    word = word.lstrip("([{*@").partition("#")[0].rstrip(")]}*.:!?")
    for _ in range(2):
        start, colon, number = word.rpartition(":")
        word = start if colon and number.replace("-", "").isdecimal() else word
    return word
