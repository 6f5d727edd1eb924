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


def _standing(skill: Skill) -> tuple[bool, int]:
    # The Skill tool would run the skill that it knows by this name, so that one comes first.
    return skill.by_file, skill.root.rank


def _beats(skill: Skill, other: Skill) -> bool:
    if _standing(skill) != _standing(other):
        return _standing(skill) < _standing(other)
    own, others = bundle_version(skill.path), bundle_version(other.path)
    return own[1] > others[1] if own and others and own[1] != others[1] else skill.path > other.path


def _shadow(losers: list[Skill], winner: Skill) -> None:
    for skill in losers:
        if skill is not winner and not skill.excluded:
            skill.excluded, skill.shadowed_by = f"shadowed by {winner.path}", winner


def settle_clash(namesakes: list[Skill], version_policy: dict[str, str]) -> list[Skill]:
    """Mark the losers among skills whose own exclusions are set. The winner, if there is one, comes first."""
    ordered = sorted(namesakes, key=lambda skill: (_standing(skill), skill.path))
    # The host picks among its own without regard to our exclusions.
    known = [skill for skill in ordered if not (skill.by_file or skill.skipped or skill.root.off)]
    if known:
        _shadow(known, known[0])
    live = [skill for skill in ordered if not skill.excluded]
    trusted = [skill for skill in live if skill.root.confirmed] or live
    winner = None
    for skill in [skill for skill in trusted if not _is_pinned_away(skill, version_policy)] or trusted:
        if winner is None or _beats(skill, winner):
            winner = skill
    if winner:
        _shadow(live, winner)
    return sorted(ordered, key=lambda skill: (skill is not winner, not skill.shadowed_by))
