"""What one conversation has been told already, as a set of marks such as "skill:pdf"."""

from __future__ import annotations

from singular.system.cache import short_key
from singular.system.files import append_line, read_bytes, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment

TOLD = "told:"
MAX_SESSION_BYTES = 256 * 1024


class Session:
    """Marks are appended, so parallel hooks need no lock. With no id, as in a dry run, nothing is stored."""

    def __init__(self, environment: Environment, session_id: str = "") -> None:
        self.key = short_key(session_id) if session_id else ""
        self._path = environment.cache_path("sessions", self.key) if session_id else ""
        try:
            content = read_bytes(self._path, MAX_SESSION_BYTES)
        except OSError as error:
            content = b""
            if not isinstance(error, FileNotFoundError):
                remove_file(self._path)
        self.is_new = not content
        self._marks = set(content.decode("utf-8", "replace").split("\n"))

    def __contains__(self, mark: object) -> bool:
        return mark in self._marks

    def mark(self, *marks: str) -> bool:
        """Remember `marks`. False if they could not be stored."""
        self._marks.update(marks)
        if self._path and marks:
            try:
                # The leading break keeps a torn last line from swallowing these marks.
                append_line(self._path, "\n" + "\n".join(marks))
            except OSError:
                return False
        return True

    def forget(self) -> None:
        """The model has lost its context. The user has not, so what they were told stays marked."""
        told = [mark for mark in self._marks if mark.startswith(TOLD)]
        self._marks.clear()
        remove_file(self._path)
        self.mark(*told)
