"""What routing knows about the project. The prompt hook reuses the last survey while the manifests are unchanged."""

from __future__ import annotations

import marshal

from singular import __version__
from singular.skills.skill import MARSHAL_VERSION, stamp_of
from singular.system.cache import short_key
from singular.system.files import read_bytes, verified, with_checksum, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.context import Context

_FORMAT = 2
_MAX_RECORD_BYTES = 8 * 1024 * 1024
# How long a survey searches for subprojects: the first time here, and when it can add to an earlier search.
FIRST_LOOK_SECONDS = 0.25
NEXT_LOOK_SECONDS = 0.01


class Project:
    """`stack` holds labels from our own vocabulary; `subprojects` are folders below with their own `.claude/skills`.

    `is_searched` says that a search for those has ended, now or earlier, and `search_limit` which limit ended it.
    """

    def __init__(self, context: Context, *, on_disk: bool) -> None:
        self._context = context
        self._identity = f"{__version__} {_FORMAT} {context.environment.start_dir}"
        self._path = context.environment.cache_path("projects", short_key(self._identity)) if on_disk else ""
        self._stored = self._read()
        self._stamps: list[tuple[str, int]] = []
        self._labels: list[str] = []
        self.subprojects: list[str] = []
        self.is_searched = False
        self.search_limit = ""
        if self._stored:
            identity, *record = marshal.loads(self._stored)
            if identity == self._identity:
                self._stamps, self._labels, self.subprojects, self.is_searched, self.search_limit = record

    @property
    def stack(self) -> list[str]:
        return self._labels if self._context.settings["stackDetection"] else []

    @property
    def stack_line(self) -> str:
        return "[singular] Stack: " + ", ".join(self.stack) if self.stack else ""

    @property
    def stack_words(self) -> list[str]:
        return [label.lower() for label in self.stack]

    def looks_current(self) -> bool:
        return bool(self._stamps) and all(stamp_of(file) == stamp for file, stamp in self._stamps)

    def survey(self) -> None:
        """Read the stack again, and look briefly for subprojects."""
        from singular.library.project.stack import Survey

        fresh = Survey(self._context.environment)
        self._stamps, self._labels = fresh.stamps, fresh.stack
        self._search(NEXT_LOOK_SECONDS if self._stored else FIRST_LOOK_SECONDS)

    def search_fully(self) -> None:
        """This can take seconds, so it is not for hooks."""
        from singular.library.project.subprojects import MAX_SECONDS

        self._search(MAX_SECONDS)

    def _search(self, seconds: float) -> None:
        from singular.library.project.subprojects import SubprojectSearch

        search = SubprojectSearch(self._context.environment, seconds)
        if search.is_cut_short:
            known = set(self.subprojects)
            self.subprojects = self.subprojects + [folder for folder in search.found if folder not in known]
        else:
            self.subprojects, self.is_searched, self.search_limit = search.found, True, search.limit
        self._save()

    def _read(self) -> bytes:
        try:
            return verified(read_bytes(self._path, _MAX_RECORD_BYTES))
        except OSError:
            return b""

    def _save(self) -> None:
        record = (self._identity, self._stamps, self._labels, self.subprojects, self.is_searched, self.search_limit)
        # A command is no reason to make a state directory, unless the hook would miss what it found.
        is_wanted = self._context.in_host or self._stored or self.subprojects
        if self._path and is_wanted and not (self._stored and marshal.loads(self._stored) == record):
            self._stored = marshal.dumps(record, MARSHAL_VERSION)
            try:
                write_atomically(self._path, with_checksum(self._stored), durable=False)
            except OSError:
                pass


def survey_project(context: Context, *, reuse: bool, on_disk: bool = True) -> Project:
    project = Project(context, on_disk=on_disk)
    if not (reuse and project.looks_current()):
        project.survey()
    return project
