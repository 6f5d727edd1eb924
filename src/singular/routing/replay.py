"""Replaying past conversations, for `eval --history`: what would be hinted now, and what was hinted and used then."""

from __future__ import annotations

import json
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any

from singular.hosts.claude import CLAUDE
from singular.hosts.claude.transcripts import Entry
from singular.library.library import Library
from singular.routing.decision import Request
from singular.routing.hints import HINT_START
from singular.routing.route import route, slash_command
from singular.routing.typed_text import typed_text
from singular.state.history import History, HistoryEvent
from singular.system.text import one_line

# All but the first count once a conversation. `foreseen` is a use without a hint, of a skill that would now have one.
COUNTS = ("wouldName", "hinted", "usedAfterHint", "usedWithoutHint", "foreseen")
MAX_PROMPTS_KEPT = 5000
_EXCERPT_CHARS = 100
_MAX_ROWS_REMEMBERED = 200_000
_STRING = r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{4}){1,2000}"'
_HINT = re.compile(rf"^{re.escape(HINT_START)}({_STRING})(?:[^\"\n]{{0,100}} read ({_STRING}))?", re.M)


class Replay:
    """The tally of many conversations. `library_at` gives the open library for a conversation's folder."""

    def __init__(self, library_at: Callable[[str], Library]) -> None:
        self.library_at = library_at
        self.totals: Counter[str] = Counter()
        self.skills: dict[str, Counter[str]] = {}
        self.named: deque[dict[str, Any]] = deque(maxlen=MAX_PROMPTS_KEPT)
        self._rows: set[int] = set()

    def add(self, entries: Iterable[Entry]) -> None:
        conversation, prompts_before = _Conversation(self), self.totals["prompts"]
        for entry in entries:
            conversation.follow(entry)
        self.totals["conversations"] += self.totals["prompts"] > prompts_before

    def is_new(self, entry: Entry, subject: str = "") -> bool:
        """False for a line that a forked or resumed conversation has copied from another."""
        if len(self._rows) > _MAX_ROWS_REMEMBERED:
            self._rows.clear()
        size = len(self._rows)
        self._rows.add(hash((entry.row, subject)))
        return not entry.row or len(self._rows) > size

    def count(self, what: str, name: str) -> None:
        self.totals[what] += 1
        self.skills.setdefault(name, Counter())[what] += 1

    def report(self) -> dict[str, Any]:
        totals = self.totals
        busiest = sorted(self.skills.items(), key=lambda row: (-sum(row[1].values()), row[0]))
        percent = round(100 * totals["usedAfterHint"] / totals["hinted"], 1) if totals["hinted"] else None
        return {
            **{key: totals[key] for key in ("conversations", "prompts", "promptsWithHint", *COUNTS, "skippedLines")},
            "followedPercent": percent,
            "skills": [{"name": name, **{key: counts[key] for key in COUNTS}} for name, counts in busiest],
            "named": list(self.named),
        }


class _Conversation:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._library: Library | None = None
        self._history: History | None = None
        self._would_name: set[str] = set()
        self._hinted: set[str] = set()
        self._used: set[str] = set()
        # The skill of each file that a hint said to read.
        self._files: dict[str, str] = {}

    def follow(self, entry: Entry) -> None:
        if entry.kind == "unreadable":
            self._replay.totals["skippedLines"] += 1
        elif entry.kind == "prompt" and typed_text(entry.text) and not slash_command(entry.text):
            self._route(entry)
        elif entry.kind == "context":
            for name, path in _HINT.findall(entry.text):
                self._note_hint(entry, json.loads(name, strict=False), path and json.loads(path, strict=False))
        elif entry.kind == "skill" or (entry.kind == "read" and os.path.normpath(entry.text) in self._files):
            self._note_use(entry, entry.text if entry.kind == "skill" else self._files[os.path.normpath(entry.text)])
        elif entry.kind == "command":
            self._opened(entry)[1].add(HistoryEvent("used", entry.text))
        elif entry.kind == "reset" and self._history:
            self._history.reset()

    def _opened(self, entry: Entry) -> tuple[Library, History]:
        self._library = self._library or self._replay.library_at(entry.cwd)
        self._history = self._history or History(self._library.context.environment)
        return self._library, self._history

    def _route(self, entry: Entry) -> None:
        replay, (library, history) = self._replay, self._opened(entry)
        decision = route(Request(entry.text, library.context, CLAUDE, library, history, installed_only=True))
        # As a stored history does, this one drops the earlier prompts.
        history.events = [event for event in history.events if event.kind != "prompt"]
        history.add(*decision.memory, *[event for item in decision.items for event in item.events])
        self._would_name.update(decision.shown)
        if not replay.is_new(entry):
            return
        replay.totals["prompts"] += 1
        for name in decision.shown:
            replay.count("wouldName", name)
        if decision.shown:
            replay.totals["promptsWithHint"] += 1
            excerpt = one_line(typed_text(entry.text)[: 10 * _EXCERPT_CHARS], _EXCERPT_CHARS)
            replay.named.append({"prompt": excerpt, "skills": decision.shown})

    def _note_hint(self, entry: Entry, name: str, path: str) -> None:
        if path:
            self._files[path] = name
        if name not in self._hinted and name not in self._used:
            self._hinted.add(name)
            if self._replay.is_new(entry, name):
                self._replay.count("hinted", name)

    def _note_use(self, entry: Entry, called: str) -> None:
        # The model may leave out a plugin's prefix.
        known = self._hinted | self._would_name
        name = called if called in known else min((one for one in known if one.endswith(f":{called}")), default=called)
        if name in self._used:
            return
        self._used.add(name)
        self._opened(entry)[1].add(HistoryEvent("used", name))
        if self._replay.is_new(entry, name):
            self._replay.count("usedAfterHint" if name in self._hinted else "usedWithoutHint", name)
            if name in self._would_name and name not in self._hinted:
                self._replay.count("foreseen", name)
