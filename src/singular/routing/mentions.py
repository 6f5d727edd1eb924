"""The files that a prompt mentions or an edit touches, as paths in the project."""

from __future__ import annotations

import os

from singular.search.text.terms import is_unspaced
from singular.skills.file_patterns import ProjectFile, literal_runs
from singular.system.paths import is_within, main_checkout, repository_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from singular.config.environment import Environment

MAX_PATH_CHARS = 500
_AROUND_PATHS = str.maketrans("\\\"'`<>,;|=“”‘’，。：；、「」（）", "/" + " " * 22)
# Stands for a space that is part of a path.
_INNER_SPACE = "\ue000"


def project_file(environment: Environment, path: str, base: str) -> ProjectFile:
    """A file in one of the project's worktrees is taken from that worktree's root."""
    absolute, root = environment.expand(path, base), environment.project_dir
    if not is_within(absolute, root):
        absolute = os.path.realpath(absolute)
    checkout = repository_root(os.path.dirname(absolute)) or root
    if checkout != root and (main_checkout(checkout) or checkout) == (environment.main_checkout or root):
        root = checkout
    return ProjectFile(absolute, root)


class Mentions:
    """The paths in a text. A relative one may start at the working folder or at the project's root."""

    def __init__(self, environment: Environment, text: str) -> None:
        self._environment = environment
        self._words = list(dict.fromkeys(_words(text, environment.project_dir)))
        self._bases = dict.fromkeys((environment.cwd, environment.project_dir))
        self._files: dict[str, list[ProjectFile]] = {}

    def candidates(self, pattern: str) -> Iterator[ProjectFile]:
        """The files that may match `pattern`."""
        wanted = ["", *literal_runs(pattern)][-1].rpartition("/")[2]
        # From a working folder that holds the literal part, any relative path may match.
        wanted = "" if wanted in self._environment.cwd[len(self._environment.project_dir) :] else wanted
        for word in (_bare(word) for word in self._words if wanted in word):
            if word not in self._files and (self._is_path(word) or _is_proper_name(word, pattern)):
                self._files[word] = [project_file(self._environment, word, base) for base in self._bases]
            yield from self._files.get(word, ())

    def _is_path(self, word: str) -> bool:
        if not word.strip("./") or len(word) > MAX_PATH_CHARS or "://" in word or not word.isprintable():
            return False
        # A plain word is a path only if there is such a file.
        return "/" in word or "." in word or any(os.path.isfile(os.path.join(base, word)) for base in self._bases)


def _is_proper_name(word: str, pattern: str) -> bool:
    """Whether it is the pattern's own file name, which like Dockerfile is no ordinary word."""
    return word == pattern.removeprefix("**/") and word != word.lower()


def _words(text: str, root: str) -> list[str]:
    """A space does not end a word in quotes, after a backslash or in the project's own path. A change of script may."""
    joined = text.replace("\\ ", _INNER_SPACE).replace(root, root.replace(" ", _INNER_SPACE))
    words = [word.replace(_INNER_SPACE, " ") for word in joined.replace("](", " ").translate(_AROUND_PATHS).split()]
    mixed = " ".join([word for word in words if not word.isascii() and ("/" in word or "." in word)])
    words += "".join([" " if is_unspaced(character) else character for character in mixed]).split()
    return words + [part.replace("\\", "/") for mark in "\"'`" for part in text.split(mark)[1:-1:2] if " " in part]


def _bare(word: str) -> str:
    """A word without the marks of the sentence around it, an `@` before it, or a line number after it."""
    word = word.lstrip("([{*@").partition("#")[0].rstrip(")]}*.:!?")
    for _ in range(2):
        start, colon, number = word.rpartition(":")
        word = start if colon and number.replace("-", "").isdecimal() else word
    return word
