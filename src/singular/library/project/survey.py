"""The project survey, and its cache. The prompt hook reuses a survey while the project's manifests are unchanged."""

from __future__ import annotations

from singular import __version__
from singular.config.context import Context
from singular.skills.skill import stamp_of
from singular.system.cache import read_value, short_key, write_value

_FORMAT = 4
# How long a survey searches for subprojects: the first time here, and when it can add to an earlier search.
FIRST_SEARCH_SECONDS = 0.25
NEXT_SEARCH_SECONDS = 0.01


class Project:
    """A project's stack, as labels from a fixed vocabulary, and its subprojects: folders with a `.claude/skills`.

    `is_searched` says that a search for subprojects has ended, now or earlier, and `search_limit` at which limit.
    """

    def __init__(self, context: Context, *, on_disk: bool) -> None:
        self._context = context
        self._identity = f"{__version__} {_FORMAT} {context.environment.start_dir}"
        self._path = context.environment.cache_path("projects", short_key(self._identity)) if on_disk else ""
        stored = read_value(self._path)
        self._stored = stored = stored if stored.get("identity") == self._identity else {}
        self._stamps: dict[str, int] = stored.get("stamps", {})
        self._labels: list[str] = stored.get("labels", [])
        self._products: str = stored.get("products", "")
        self._language: str = stored.get("language", "")
        self.subprojects: list[str] = stored.get("subprojects", [])
        self.is_searched: bool = stored.get("isSearched", False)
        self.search_limit: str = stored.get("searchLimit", "")

    @property
    def stack(self) -> list[str]:
        return self._labels if self._context.settings["stackDetection"] else []

    @property
    def products(self) -> list[str]:
        """The terms of all that the project is seen to use. There are none if it is empty or unknown."""
        return self._products.split() if self._context.settings["stackDetection"] else []

    @property
    def language(self) -> str:
        """The term of its main language, or ""."""
        return self._language if self._context.settings["stackDetection"] else ""

    @property
    def stack_line(self) -> str:
        return "[singular] Stack: " + ", ".join(self.stack) if self.stack else ""

    @property
    def stack_words(self) -> list[str]:
        return [label.lower() for label in self.stack]

    def survey(self, *, reuse: bool) -> None:
        """Read the stack again, and look briefly for subprojects."""
        if reuse and self._stamps and all(stamp_of(file) == stamp for file, stamp in self._stamps.items()):
            return
        from singular.library.project.stack import StackScan

        fresh = StackScan(self._context.environment)
        self._stamps, self._labels, self._products = fresh.stamps, fresh.stack, " ".join(fresh.products)
        self._language = fresh.language
        self._search(NEXT_SEARCH_SECONDS if self._stored else FIRST_SEARCH_SECONDS)

    def search_fully(self) -> None:
        """Search for all subprojects. This can take seconds, so hooks must not call it."""
        from singular.library.project.subprojects import MAX_SECONDS

        self._search(MAX_SECONDS)

    def _search(self, seconds: float) -> None:
        from singular.library.project.subprojects import SubprojectSearch

        search = SubprojectSearch(self._context.environment, seconds)
        if search.is_cut_short:
            self.subprojects = list(dict.fromkeys(self.subprojects + search.found))
        else:
            self.subprojects, self.is_searched, self.search_limit = search.found, True, search.limit
        self._save()

    def _save(self) -> None:
        record = {"identity": self._identity, "stamps": self._stamps, "labels": self._labels}
        record |= {"products": self._products, "language": self._language}
        search = {"subprojects": self.subprojects, "isSearched": self.is_searched, "searchLimit": self.search_limit}
        # A command creates no state folder for this, unless the hook would otherwise miss subprojects.
        is_wanted = self._context.in_host or self._stored or self.subprojects
        if self._path and is_wanted and self._stored != record | search:
            self._stored = record | search
            write_value(self._path, self._stored)


def survey_project(context: Context, *, reuse: bool, on_disk: bool = True) -> Project:
    project = Project(context, on_disk=on_disk)
    project.survey(reuse=reuse)
    return project
