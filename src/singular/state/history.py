"""The history of one conversation: what it was told and which skills it used, in order. It holds no prompt text.

Its file in cache/sessions/ has a line for each event, with tabs between `kind:subject`, the skill's root, any scores
(`name=percent`, with spaces between) and the time.
"""

from __future__ import annotations

import os
import time

from singular.system.cache import short_key
from singular.system.files import append_line, read_bytes, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Literal

    from singular.config.environment import Environment

    # With the subject that each kind has.
    Kind = Literal[
        "claim",  # the key of a host's event, with a random mark of the hook as the root
        "prompt",  # none: its scores are those of the kinds of work asked for so far
        "decision",  # JSON that explains it, for `why`
        "hint",  # a skill's name, with the score "confidence"
        "rule",  # the name of a skill that a rule of the user's named
        "project-rule",  # the same, for a rule of the project's
        "requested",  # the name of a library skill that the user loaded
        "subagent",  # a skill's name, in a hint to a subagent
        "used",  # a skill's name
        "suggested",  # a reference
        "loaded",  # a reference
        "pinned",  # an entry of `pinnedSkills` that was loaded or refused
        "stack",  # none: the stack line was given
        "search",  # none: the model was told that it can search for skills
        "told",  # the key of a message to the user
        "reset",  # none: the model lost its context
    ]

MAX_SESSION_BYTES = 1024 * 1024


class HistoryEvent:
    """One thing that happened in a conversation. `root` is the folder that an installed skill was found in."""

    def __init__(self, kind: Kind, subject: str = "", root: str = "", scored: str = "") -> None:
        self.kind = kind
        self.subject = _field(subject)
        self.root = _field(root)
        self._scored = scored
        self.time = int(time.time())

    def with_scores(self, scores: Mapping[str, float]) -> HistoryEvent:
        self._scored = " ".join([f"{name}={round(100 * score)}" for name, score in scores.items()])
        return self

    @property
    def scores(self) -> dict[str, float]:
        """Each from 0 to 1."""
        pairs = (pair.partition("=") for pair in self._scored.split())
        return {name: int(percent) / 100 for name, _, percent in pairs if percent.isdecimal() and len(percent) < 4}

    @property
    def line(self) -> str:
        fields = [f"{self.kind}:{self.subject}", self.root, *filter(None, [self._scored]), str(self.time)]
        return "\t".join(fields)


class History:
    """The events of one conversation, oldest first, less all but the last prompts and decisions.

    With neither a session id nor its `key` it starts empty, and nothing is stored.
    """

    def __init__(self, environment: Environment, session_id: str = "", *, key: str = "") -> None:
        self.key = short_key(session_id) if session_id else key
        self._path = environment.cache_path("sessions", self.key) if self.key else ""
        self.events: list[HistoryEvent] = []
        try:
            lines = read_bytes(self._path, MAX_SESSION_BYTES).decode("utf-8", "replace").split("\n")
        except OSError as error:
            lines = []
            if self._path and not isinstance(error, FileNotFoundError):
                remove_file(self._path)
        # A long conversation has thousands of these, and only the last counts. That one may be torn, so two are read.
        prompts = [at for at, line in enumerate(lines) if line.startswith("prompt:")]
        decisions = [at for at, line in enumerate(lines) if line.startswith("decision:")]
        superseded = {*prompts[:-2], *decisions[:-2]}
        for line in [line for at, line in enumerate(lines) if line and at not in superseded and line[:6] != "claim:"]:
            kind, _, rest = line.partition(":")
            *fields, seconds = rest.split("\t")
            # Any other line was cut short by a full disk.
            if len(fields) in (2, 3) and seconds.isdecimal() and len(seconds) < 20:
                self.events.append(HistoryEvent(kind, *fields))  # type: ignore[arg-type]
                self.events[-1].time = int(seconds)

    def in_context(self, subject: str, *kinds: Kind) -> bool:
        """Whether an event of one of these kinds is still in the model's context."""
        return bool(self.still_known(subject, *kinds))

    def still_known(self, subject: str, *kinds: Kind) -> list[HistoryEvent]:
        """The events of these kinds since the model last lost its context, newest first."""
        subject, found = _field(subject), []
        for event in reversed(self.events):
            if event.kind == "reset":
                break
            if event.kind in kinds and event.subject == subject:
                found.append(event)
        return found

    def earlier_work(self) -> dict[str, float] | None:
        """The scores of the last prompt, or None before the first."""
        event = self.last("prompt")
        return event.scores if event else None

    def last(self, *kinds: Kind) -> HistoryEvent | None:
        return next((event for event in reversed(self.events) if event.kind in kinds), None)

    def ever(self, subject: str, kind: Kind) -> bool:
        """Whether there is such an event, before or after the model lost its context."""
        return any(event.kind == kind and event.subject == subject for event in self.events)

    def add(self, *events: HistoryEvent) -> bool:
        """Record `events` in one append, so that parallel hooks need no lock. False if they could not be stored."""
        self.events += events
        if self._path and events:
            try:
                # The leading line break keeps a torn last line from swallowing the first event.
                append_line(self._path, "".join([f"\n{event.line}" for event in events]))
            except OSError:
                return False
        return True

    def claim(self, event_id: str) -> bool:
        """Whether this hook is the first for the host's event. Others may be running at the same moment."""
        if not self._path:
            return True
        claim = HistoryEvent("claim", short_key(event_id), os.urandom(4).hex())
        try:
            append_line(self._path, f"\n{claim.line}")
            lines = read_bytes(self._path, MAX_SESSION_BYTES).decode("utf-8", "replace").split("\n")
        except OSError:
            return True
        return next((line for line in lines if line.startswith(f"claim:{claim.subject}\t")), claim.line) == claim.line

    def reset(self) -> None:
        """Record that the model lost its context. On a full disk, removing the file has that effect too."""
        if not self.add(HistoryEvent("reset")):
            remove_file(self._path)


def _field(text: str) -> str:
    return text.replace("\t", " ").replace("\n", " ")
