"""Detecting a project's stack from its manifests and file names."""

from __future__ import annotations

import os
import time

from singular.config.environment import Environment
from singular.library.project.stack_vocabulary import (
    BY_ENDING,
    BY_FILE,
    CONFIG_ENDINGS,
    DEPENDENCIES,
    IMPLIED,
    INCIDENTAL,
    LANGUAGES,
    SOURCE_ENDINGS,
    VARIANTS,
)
from singular.search.kinds.products import product_words
from singular.skills.skill import stamp_of
from singular.system import quick_json
from singular.system.files import read_bytes
from singular.system.json_files import as_object
from singular.system.paths import ancestors, is_within

MAX_DEPTH = 3
MAX_FOLDERS = 300
MAX_SECONDS = 0.25
MAX_MANIFEST_BYTES = 512 * 1024
MAX_LABELS = 14
MAX_PRODUCTS = 2_000
_MAX_STAMPS = 8
# Dependencies, build output and samples say nothing about the project itself.
_NOT_ENTERED = {"node_modules", "vendor", "third_party", "venv", "env", "dist", "build", "target", "out", "Pods"}
_NOT_ENTERED |= {"examples", "example", "samples", "fixtures", "testdata", "test", "tests", "__pycache__"}
_PROSE_LINES = ("#", "//", "<!--", "description", "keywords", "name =", "name:", "<description", "summary", "module ")
_PUNCTUATION = str.maketrans(dict.fromkeys("\"'`=<>~!^,;:()[]{}@/\\|*", " "))


class StackScan:
    """A short, bounded walk. `stamps` tells when the start folder or its manifests change.

    `stack` holds only fixed labels, as the model is told of it. `products` is for routing alone: a term for every
    language, dependency and configured tool, or none at all if no language or label was recognised. `language`
    is the term of the one that clearly leads, if any does.
    """

    def __init__(self, environment: Environment) -> None:
        start = environment.start_dir
        self.stamps = {start: stamp_of(start, settled=True)}
        self._start = start
        self._counts: dict[str, float] = {}
        self._languages: set[str] = set()
        self._tools: set[str] = set()
        # The home directory and `/` contain projects, but are not projects.
        self._walk(MAX_DEPTH if environment.in_project(start) else 0)
        for folder in ancestors(start)[1:]:
            if is_within(folder, environment.project_dir):
                self._visit(folder, 0.5)
        ordered = sorted(self._counts, key=lambda label: -self._counts[label])[:MAX_LABELS]
        if "Gradle" in ordered and not LANGUAGES & set(ordered):
            ordered.append("Java")
        if "TypeScript" in ordered and "JavaScript" in ordered:
            ordered.remove("JavaScript")
        self.stack = sorted(ordered, key=lambda label: label not in LANGUAGES)
        self.products = self._products()
        self.language = self._main_language()

    def _main_language(self) -> str:
        languages = [label for label in self.stack if label in LANGUAGES]
        counts = [self._counts.get(label, 0) for label in languages]
        is_clear = len(counts) == 1 or (counts and counts[0] >= 2 * max(counts[1:]))
        return product_words(languages[0])[0][0] if is_clear else ""

    def _products(self) -> list[str]:
        known = [*self._counts, *self._languages]
        if not self._counts and self._languages <= INCIDENTAL:
            return []
        known += [other for label in [*known, *sorted(self._tools)] for other in IMPLIED.get(label, "").split(", ")]
        # Only a name's first word counts: `expo-linear-gradient` is no sign of Linear. `three` is written Three.js.
        firsts = [found[0] for name in [*known, *sorted(self._tools)] if (found := product_words(f" {name[:100]}"))]
        terms = (term for first, word in firsts for term, _ in [(first, word), *product_words(f"{word}js")])
        return list(dict.fromkeys(terms))[:MAX_PRODUCTS]

    def _walk(self, max_depth: int) -> None:
        folders, deadline = [(self._start, 0)], time.monotonic() + MAX_SECONDS
        for folder, depth in folders:
            if time.monotonic() > deadline:
                return
            below = self._visit(folder, 4.0 if depth == 0 else 1 / depth)
            if depth < max_depth:
                folders += [(child, depth + 1) for child in below[: MAX_FOLDERS - len(folders)]]

    def _visit(self, folder: str, weight: float) -> list[str]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted((entry for entry, _ in zip(listing, range(2000))), key=lambda entry: entry.name)
        except OSError:
            return []
        below = []
        for entry in entries:
            for label in self._labels(entry):
                self._counts[label] = self._counts.get(label, 0) + weight
            if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _NOT_ENTERED:
                below.append(entry.path)
        return below

    def _labels(self, entry: os.DirEntry[str]) -> list[str]:
        name = entry.name.lower()
        if language := SOURCE_ENDINGS.get(os.path.splitext(name)[1]):
            self._languages.add(language)
        if name[0] == "." or name.endswith(CONFIG_ENDINGS):
            self._tools.add(name)
        if name.endswith(".txt") and os.path.basename(os.path.dirname(entry.path)) == "requirements":
            name = "requirements.txt"
        name = next((usual for start, end, usual in VARIANTS if name.startswith(start) and name.endswith(end)), name)
        label, ecosystem = BY_FILE.get(name) or BY_ENDING.get(os.path.splitext(name)[1]) or ("", "")
        if name == ".github" and os.path.isdir(os.path.join(entry.path, "workflows")):
            label = "GitHub Actions"
        if not ecosystem:
            return [label] if label else []
        if os.path.dirname(entry.path) == self._start and len(self.stamps) < _MAX_STAMPS:
            self.stamps[entry.path] = stamp_of(entry.path, settled=True)
        names = _dependency_names(entry.path)
        self._tools |= names
        return [label, *dict.fromkeys(found for key, found in DEPENDENCIES[ecosystem].items() if key in names)]


def _dependency_names(path: str) -> set[str]:
    try:
        data = read_bytes(path, MAX_MANIFEST_BYTES)
        if path.endswith(".json"):
            manifest = as_object(quick_json.loads(data))
            sections = ("dependencies", "devDependencies", "peerDependencies", "require", "require-dev", "imports")
            names = {name for section in sections for name in as_object(manifest.get(section))}
            scopes = {name.partition("/")[0] + "/" for name in names}
            return names | scopes | ({"[workspaces]"} if "workspaces" in manifest else set())
    except (OSError, ValueError):
        return set()
    lines = (line.strip() for line in data.decode("utf-8", "replace").lstrip("\ufeff").lower().splitlines())
    kept = [line.partition(" #")[0] for line in lines if not (line.startswith(_PROSE_LINES) or "// indirect" in line)]
    words = " ".join(kept).translate(_PUNCTUATION).split()
    # Cargo also writes `tokio.workspace = true` and `[dependencies.axum]`.
    return {*words, *kept, *(word.removesuffix(".workspace").removeprefix("dependencies.") for word in words)}
