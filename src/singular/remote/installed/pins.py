"""pins.json: the version that each reference stands for, from its first load until `--update`."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from singular.config.context import Context
from singular.remote.installed.installs import USER, Install, read_installs
from singular.remote.installed.store import keep_tree
from singular.remote.records import Fetched, SkillVersion, format_version, record_from
from singular.system.errors import SingularError
from singular.system.json_files import read_versioned, write_object
from singular.trust.references import Reference

PINS_FILE = "pins.json"
PINS_VERSION = 2


class Pins:
    """pins.json, read once.

    A key is a plain reference, or has `#` and a commit for another version that was asked for by name. `aliases` leads
    from the other spellings that have been used (a folder's name, a URL) to a key.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._path = context.environment.state_path(PINS_FILE)
        self._content = read_versioned(self._path, PINS_VERSION)
        self._entries: dict[str, Any] = self._content.setdefault("pins", {})
        self._aliases: dict[str, str] = self._content.setdefault("aliases", {})
        try:
            self.records = {key: record_from(entry) for key, entry in self._entries.items()}
            if not all(isinstance(key, str) for key in self._aliases.values()):
                raise ValueError("an alias is not a string")
        except (ValueError, AttributeError) as error:
            raise SingularError(f"{self._path} has a bad entry: {error}", "fix the file or move it away") from None

    def distinct(self) -> list[SkillVersion]:
        """Each pinned version once, those of plain references first."""
        return list(dict.fromkeys(self.records[key] for key in sorted(self.records, key=lambda key: ("#" in key, key))))

    def find(self, reference: Reference) -> SkillVersion | None:
        """The version that a reference is pinned to. A skill that is installed for the user counts as pinned too."""
        spelling = _spelling(reference)
        key = self._aliases.get(spelling, spelling)
        if not reference.commit and key in self.records:
            return self.records[key]
        known = [*self.records.values(), *self._installed] if reference.commit else self._installed
        return next((one for one in known if one.reference == key and reference.commit in ("", one.commit)), None)

    @cached_property
    def installs(self) -> list[Install]:
        return read_installs(self._context)

    @cached_property
    def _installed(self) -> list[SkillVersion]:
        return [install.record for install in self.installs if install.scope == USER]

    def save(self) -> None:
        version = format_version(entry["ref"] for entry in self._entries.values())
        write_object(self._path, {**self._content, "version": version}, sort_keys=True)

    def put(self, reference: Reference, record: SkillVersion, *, move: bool) -> bool:
        """Pin a version, and return whether anything changed. A plain reference's pin changes only with `move`."""
        before = (dict(self._entries), dict(self._aliases))
        key = record.reference
        pinned = self.find(record.parsed)
        if pinned and not move and (pinned.commit, pinned.content_hash) != (record.commit, record.content_hash):
            key = f"{record.parsed.repository}#{record.commit or record.content_hash}@{record.parsed.skill}"
        if move or key not in self._entries:
            self._entries[key] = record.as_json()
        if _spelling(reference) != record.reference:
            self._aliases[_spelling(reference)] = key if reference.place else record.reference
        return before != (self._entries, self._aliases)

    def drop(self, reference: str) -> None:
        for key in [key for key, record in self.records.items() if record.reference == reference]:
            del self._entries[key]
        self._content["aliases"] = {alias: key for alias, key in self._aliases.items() if key in self._entries}


def _spelling(reference: Reference) -> str:
    """The key of an alias. It is stored, so it must not follow changes to how references are shown."""
    skill = f"@{reference.skill}" if reference.skill else ""
    if reference.is_ref:
        return f"github.com/{reference.repository}#{reference.place}{skill}"
    return f"{reference.repository}/{reference.place}{skill}" if reference.place else reference.short.lower()


def pin(context: Context, reference: Reference, skill: Fetched, *, move: bool) -> None:
    keep_tree(context.environment, skill)
    # Most loads change nothing, and then need neither the lock nor a home that can be written.
    if Pins(context).put(reference, skill.record, move=move):
        with context.lock("pins"):
            pins = Pins(context)
            pins.put(reference, skill.record, move=move)
            pins.save()


def move_pins(context: Context, records: list[SkillVersion]) -> None:
    """Move the pins of those skills that have one to these versions, whose files are in the store."""
    pinned = Pins(context).records
    if moved := [record for record in records if record.reference in pinned]:
        with context.lock("pins"):
            pins = Pins(context)
            for record in moved:
                pins.put(record.parsed, record, move=True)
            pins.save()


def unpin(context: Context, reference: Reference) -> SkillVersion:
    """Forget every pinned version of a skill, and return the one that `reference` meant."""
    with context.lock("pins"):
        pins = Pins(context)
        record = pins.find(reference)
        if not record or record not in pins.records.values():
            raise SingularError(f"{reference} is not pinned", "`singular status` lists the pins")
        pins.drop(record.reference)
        pins.save()
    return record


def versions_in_use(context: Context) -> list[SkillVersion]:
    """Every version that is pinned or installed."""
    return [*Pins(context).records.values(), *(install.record for install in read_installs(context))]
