"""Cutting Claude Code's skill listing to names, with one key in the user's settings, and putting that key back.

Where Singular's own script can drop a host's listing, it is enough to note the host for the prompt hook.

slim.json has what each settings file held. It is written before a change and cleared after the undoing, so a kill
loses nothing.
"""

from __future__ import annotations

from typing import Any

from singular.config.context import Context
from singular.hosts.claude import CLAUDE
from singular.hosts.claude.listing_cost import FRACTION, NAMES_ONLY, Listing
from singular.hosts.claude.settings import ClaudeSettings
from singular.hosts.host import Host
from singular.library.library import Library
from singular.setup.splice import SpliceError, value_at, with_value, without_value
from singular.setup.splice.json_text import JSON, with_literal
from singular.setup.wiring import read_text, replace_text
from singular.system.errors import SingularError
from singular.system.files import remove_file
from singular.system.json_files import as_object, read_versioned, write_object

SLIM_VERSION = 1
# `install` and `doctor` mention `slim` from this saving up, in characters.
WORTH_A_MENTION = 10_000


def listing_of(library: Library) -> Listing:
    environment = library.context.environment
    return Listing(library.listing(), ClaudeSettings(environment), environment)


def overridden_by(listing: Listing) -> str:
    """What decides the listing's size here in place of the user's settings file, or ""."""
    if listing.fixed_budget:
        return "the variable SLASH_COMMAND_TOOL_CHAR_BUDGET"
    path = listing.settings.setting(FRACTION)[1]
    return "" if path in ("", listing.settings.user_file) else f'"{FRACTION}" in {path}'


def saving(listing: Listing, window: str) -> int:
    return 0 if overridden_by(listing) else max(listing.saving(window, **{FRACTION: NAMES_ONLY}), 0)


def advice(context: Context) -> str:
    """A line about `slim`, if it would save much. It never waits long for an index."""
    library = Library(context, CLAUDE, with_folders=False)
    library.open_with_deadline()
    listing = listing_of(library)
    if (chars := saving(listing, listing.window_of())) < WORTH_A_MENTION:
        return ""
    return f"`singular slim` would make each request about {round(chars, -3):,} characters smaller."


def _is_note(value: object) -> bool:
    before, containers, file = (as_object(value).get(key, ()) for key in ("before", "madeContainers", "madeFile"))
    return (before is None or isinstance(before, str)) and isinstance(containers, int) and isinstance(file, bool)


class Slimmed:
    """The settings `files` that `slim` has changed, and the `hosts` whose listing goes. Write under the lock "slim"."""

    def __init__(self, context: Context) -> None:
        self._path = context.environment.state_path("slim.json")
        self._record = read_versioned(self._path, SLIM_VERSION)
        self.files: dict[str, Any] = self._record.setdefault("files", {})
        self.hosts: list[str] = self._record.setdefault("hosts", [])
        if not (isinstance(self.files, dict) and all(map(_is_note, self.files.values())) and type(self.hosts) is list):
            raise SingularError(f"{self._path} is not as Singular wrote it", "fix the file or remove it")

    def apply(self, path: str) -> None:
        try:
            before = read_text(path)
            if FRACTION in (value_at(JSON, before or "", ()) or {}):
                (after, literal), made = with_literal(before or "", FRACTION, str(NAMES_ONLY)), 0
            else:
                (after, made), literal = with_value(JSON, before or "", (FRACTION,), NAMES_ONLY), None
        except SpliceError as error:
            raise SingularError(f"{path} was left as it is, because {error}", "fix the file") from None
        if after != before:
            self.files[path] = {"before": literal, "madeContainers": made, "madeFile": before is None}
            self._save()
            replace_text(path, before, after)

    def undo(self, path: str) -> bool:
        """Put the key back as it was. False if the user has changed it since, and so it stays."""
        noted = self.files[path]
        try:
            before = read_text(path)
            is_ours = bool(before) and value_at(JSON, before or "", (FRACTION,)) == NAMES_ONLY
            if before and is_ours:
                if noted["before"] is None:
                    after = without_value(JSON, before, (FRACTION,), noted["madeContainers"])
                else:
                    after = with_literal(before, FRACTION, noted["before"])[0]
                replace_text(path, before, None if noted["madeFile"] and not after else after)
        except SpliceError as error:
            next_step = "fix the file, then run `singular slim --undo`"
            raise SingularError(f"{path} was left as it is, because {error}", next_step) from None
        del self.files[path]
        self._save()
        return is_ours

    def drop_listing(self, host: Host, is_dropped: bool) -> None:
        self.hosts[:] = [name for name in self.hosts if name != host.name] + [host.name] * is_dropped
        self._save()

    def _save(self) -> None:
        if self.files or self.hosts:
            write_object(self._path, self._record)
        else:
            remove_file(self._path)
