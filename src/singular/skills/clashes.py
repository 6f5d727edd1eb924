"""Which of several skills with one name is used."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.skills.skill import Skill


def bundle_version(path: str) -> tuple[str, tuple[int, ...]] | None:
    """The bundle and version that a path holds, as in `…/kit/v1.2.0-beta/…`."""
    parts = path.split(os.sep)
    for bundle, part in zip(parts, parts[1:]):
        major, minor, rest = [*part.removeprefix("v").split(".", 2), "", ""][:3]
        patch = rest[: len(rest) - len(rest.lstrip("0123456789"))]
        if major.isdecimal() and minor.isdecimal() and patch:
            return bundle, (int(major), int(minor), int(patch))
    return None


def _is_pinned_away(skill: Skill, version_policy: dict[str, str]) -> bool:
    bundle, version = bundle_version(skill.path) or ("", ())
    pin = version_policy.get(bundle, "latest")
    return bool(version) and pin != "latest" and tuple(map(int, pin.split("."))) != version


def _standing(skill: Skill) -> tuple[bool, bool, int]:
    # The Skill tool would run what it knows by this name, and it takes any skill over a command.
    return skill.by_file, skill.root.layout == "commands" and not skill.by_file, skill.root.rank


def _beats(skill: Skill, other: Skill) -> bool:
    if _standing(skill) != _standing(other):
        return _standing(skill) < _standing(other)
    own, others = bundle_version(skill.path), bundle_version(other.path)
    return own[1] > others[1] if own and others and own[1] != others[1] else skill.path > other.path


def _shadow(losers: list[Skill], winner: Skill) -> None:
    for skill in losers:
        if skill is not winner and not skill.excluded:
            skill.excluded, skill.shadowed_by = f"shadowed by {winner.path}", winner


def _is_known_to_host(skill: Skill) -> bool:
    return not (skill.by_file or skill.skipped or skill.root.off)


def yield_to_host(skills: list[Skill], others: list[Skill]) -> None:
    """A file that the host has as one of `others` is that skill, in use or not, whatever else links to it."""
    for own in others:
        if _is_known_to_host(own) and own.root.origin != "plugin":
            for skill in skills:
                is_behind = _standing(own) < _standing(skill) or (
                    _standing(own) == _standing(skill) and skill.other_name and not own.other_name
                )
                if (
                    is_behind
                    and skill.root.origin != "plugin"
                    and not skill.excluded
                    and _same_file(own.path, skill.path)
                ):
                    skill.excluded = f"the same file as the skill {own.name} ({own.path})"


def _same_file(path: str, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:
        return False


def settle_clash(namesakes: list[Skill], version_policy: dict[str, str]) -> list[Skill]:
    """Mark the losers among skills whose own exclusions are set. The winner, if there is one, comes first."""
    ordered = sorted(namesakes, key=lambda skill: (_standing(skill), skill.path))
    # The host picks among its own without regard to our exclusions.
    known = list(filter(_is_known_to_host, ordered))
    if known:
        _shadow(known, known[0])
        yield_to_host(ordered, [skill for skill in known[:1] if skill.excluded])
    live = [skill for skill in ordered if not skill.excluded]
    trusted = [skill for skill in live if skill.root.confirmed] or live
    winner = None
    for skill in [skill for skill in trusted if not _is_pinned_away(skill, version_policy)] or trusted:
        if winner is None or _beats(skill, winner):
            winner = skill
    if winner:
        _shadow(live, winner)
    return sorted(ordered, key=lambda skill: (skill is not winner, not skill.shadowed_by))
