"""The record that identifies one version of a third-party skill. Pins, installs, locks and packs all store it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, Callable, NamedTuple

from singular.remote.wording import describe_stats
from singular.trust.references import Reference, exact_reference, is_commit
from singular.trust.tree import File, unsafe_path

GITHUB = "https://github.com/"
MAX_NOTICE_BYTES = 128 * 1024
UNKNOWN = "unknown"
# The results of a security audit. A later one overrides an earlier one.
VERDICTS = (UNKNOWN, "pass", "warn", "fail")


def github_url(repository: str) -> str:
    return GITHUB + repository


def is_hash(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9a-f]{64}", value))


class SkillVersion(NamedTuple):
    """One version of a skill, with where it came from and its registry stats as of the date `checked`.

    `origin` is the URL that it was first fetched from. `source` is the registered source that supplied it, or "" for
    GitHub. `commit` is "" for a skill from no repository, and `branch` is "" for the default branch. `tag` repeats
    `branch` if that is a tag. `packed_for` is the source, or GITHUB, that a pack stood in for while it was unreachable.
    """

    reference: str
    name: str
    content_hash: str
    origin: str = ""
    commit: str = ""
    path: str = ""
    branch: str = ""
    source: str = ""
    installs: int | None = None
    audit: str = UNKNOWN
    checked: str = ""
    tag: str = ""
    packed_for: str = ""

    @property
    def parsed(self) -> Reference:
        repository, _, skill = self.reference.partition("@")
        owner, _, repo = repository.partition("/")
        return Reference(owner, repo, skill)

    @property
    def names(self) -> tuple[str, ...]:
        """Every name that can refer to the skill: its id, its frontmatter name and its folder."""
        return self.parsed.skill, self.name, self.path.rpartition("/")[2] or self.name

    @property
    def version(self) -> str:
        return f"commit {self.commit}" if self.commit else f"digest {self.content_hash}"

    @property
    def short_version(self) -> str:
        return (self.commit or self.content_hash)[:7]

    @property
    def via(self) -> str:
        return f" via {self.source}" if self.source else ""

    @property
    def stats_text(self) -> str:
        return describe_stats(self.installs, self.audit, self.source, self.checked)

    def tag_move(self, now: SkillVersion) -> str:
        """That its tag now leads to the other version's commit, in words; or "" if it does not."""
        has_moved = (self.tag or now.tag) and self.branch == now.branch and self.commit != now.commit
        return f"the tag {self.branch} has moved from {self.commit[:7]} to {now.commit[:7]}" if has_moved else ""

    def identity(self) -> dict[str, Any]:
        """The stored keys that are the same on every machine."""
        return {
            "ref": self.reference,
            "name": self.name,
            "source": self.origin,
            "commit": self.commit,
            "path": self.path,
            "contentHash": self.content_hash,
            **({"branch": self.branch} if self.branch else {}),
            **({"tag": self.tag} if self.tag else {}),
        }

    def registry_stats(self) -> dict[str, Any]:
        return {"installs": self.installs, "audit": self.audit, "checkedOn": self.checked}

    def as_json(self) -> dict[str, Any]:
        return {
            **self.identity(),
            **self.registry_stats(),
            "via": self.source,
            **({"packedFor": self.packed_for} if self.packed_for else {}),
        }


class Fetched(NamedTuple):
    """A skill's record and files. `notice` is the licence file of its repository."""

    record: SkillVersion
    files: list[File]
    notice: bytes = b""


def _is_line(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= 2000 and value.isprintable()


_CHECKS: dict[str, Callable[[Any], object]] = {
    "ref": exact_reference,
    "name": lambda value: isinstance(value, str) and 0 < len(value) <= 200,
    "contentHash": is_hash,
    "source": _is_line,
    "commit": lambda value: value == "" or is_commit(value),
    "path": lambda value: value == "" or (isinstance(value, str) and not {"", ".", ".."} & set(value.split("/"))),
    "branch": lambda value: value == "" or (isinstance(value, str) and not unsafe_path(value)),
    "via": _is_line,
    "installs": lambda value: value is None or (type(value) is int and 0 <= value < 10**12),
    "audit": lambda value: value in VERDICTS,
    "checkedOn": lambda value: isinstance(value, str) and re.fullmatch(r"([0-9]{4}-[0-9]{2}-[0-9]{2})?", value),
    "tag": _is_line,
    "packedFor": _is_line,
}


def record_from(entry: Any) -> SkillVersion:
    """Parse a stored record. Raises a ValueError that names the invalid key."""
    if not isinstance(entry, dict):
        raise ValueError("it must be an object in braces")
    values: list[Any] = []
    for (key, is_valid), field in zip(_CHECKS.items(), SkillVersion._fields):
        values.append(entry.get(key, SkillVersion._field_defaults.get(field)))
        if not is_valid(values[-1]):
            raise ValueError(f'its "{key}" is missing or not valid')
    record = SkillVersion(values[0].lower(), *values[1:])
    # Version 1.0 keeps the key when it changes the branch.
    return record if record.tag == record.branch else record._replace(tag="")


def format_version(references: Iterable[str]) -> int:
    """The lowest version of a stored format that can hold these. Version 1 has only ASCII, and no `.github`."""
    return 1 if all(text.isascii() and text.partition("/")[2][:1].isalnum() for text in references) else 2
