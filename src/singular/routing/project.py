"""What routing knows about the project. The prompt hook reuses the last survey while the manifests are unchanged."""

from __future__ import annotations

import marshal
import zlib

from singular import __version__
from singular.skills.skill import MARSHAL_VERSION, stamp_of
from singular.state.files import read_bytes, write_atomically
from singular.state.session import short_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.state.context import Context

_MAX_RECORD_BYTES = 1024 * 1024


class Project:
    """`stack` holds labels from our own vocabulary; `subprojects` are folders below with their own `.claude/skills`."""

    __slots__ = ("stack", "subprojects")

    def __init__(self, stack: list[str], subprojects: list[str]) -> None:
        self.stack = stack
        self.subprojects = subprojects

    @property
    def stack_line(self) -> str:
        return "[singular] Stack: " + ", ".join(self.stack) if self.stack else ""

    @property
    def stack_words(self) -> list[str]:
        return [label.lower() for label in self.stack]


def survey_project(context: Context, *, reuse: bool) -> Project:
    environment = context.environment
    identity = f"{__version__} {environment.start_dir}"
    path = environment.cache_path("projects", short_key(identity))
    survey = _stored(path, identity) if reuse else None
    if survey is None:
        from singular.routing.stack import Survey

        fresh = Survey(environment)
        survey = (fresh.stack, fresh.subprojects)
        if context.in_host:
            data = marshal.dumps((identity, fresh.stamps, survey), MARSHAL_VERSION)
            try:
                write_atomically(path, zlib.crc32(data).to_bytes(4, "big") + data, durable=False)
            except OSError:
                pass
    return Project(survey[0] if context.settings["stackDetection"] else [], survey[1])


def _stored(path: str, identity: str) -> tuple[list[str], list[str]] | None:
    try:
        data = read_bytes(path, _MAX_RECORD_BYTES)
    except OSError:
        return None
    if len(data) <= 4 or zlib.crc32(data[4:]) != int.from_bytes(data[:4], "big"):
        return None
    stored_identity, stamps, survey = marshal.loads(data[4:])
    return survey if stored_identity == identity and all(stamp_of(file) == stamp for file, stamp in stamps) else None
