"""Which of several skills with one name is used."""

from __future__ import annotations

import os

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


def _is_other_version(skill: Skill, version_policy: dict[str, str]) -> bool:
    bundle, version = bundle_version(skill.path) or ("", ())
    wanted = version_policy.get(bundle, "latest")
    return bool(version) and wanted != "latest" and tuple(map(int, wanted.split("."))) != version


def _rank(skill: Skill) -> tuple[bool, bool, int]:
    # Lower wins. The host would run what it knows by this name, and it prefers any skill to a command.
    return skill.by_file, skill.root.layout == "commands" and not skill.by_file, skill.root.rank


def _beats(skill: Skill, other: Skill) -> bool:
    if _rank(skill) != _rank(other):
        return _rank(skill) < _rank(other)
    own, others = bundle_version(skill.path), bundle_version(other.path)
    return own[1] > others[1] if own and others and own[1] != others[1] else skill.path > other.path


def _shadow(losers: list[Skill], winner: Skill) -> None:
    for skill in losers:
        if skill is not winner and not skill.excluded:
            skill.excluded, skill.shadowed_by = f"shadowed by {winner.path}", winner


def _is_known_to_host(skill: Skill) -> bool:
    return not (skill.by_file or skill.skipped or skill.root.off)


def yield_to_host(skills: list[Skill], others: list[Skill]) -> None:
    """Exclude each of `skills` that is the same file as one of the host's own `others`, even an excluded one."""
    for own in others:
        if not _is_known_to_host(own) or own.root.origin == "plugin":
            continue
        for skill in skills:
            is_behind = (_rank(own), bool(own.other_name)) < (_rank(skill), bool(skill.other_name))
            if is_behind and skill.root.origin != "plugin" and not skill.excluded and _same_file(own.path, skill.path):
                skill.excluded = f"the same file as the skill {own.name} ({own.path})"


def _same_file(path: str, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:
        return False


def settle_clash(skills: list[Skill], version_policy: dict[str, str]) -> list[Skill]:
    """Shadow all but one of some skills with the same name, whose exclusions are set. Any winner comes first."""
    ordered = sorted(skills, key=lambda skill: (_rank(skill), skill.path))
    # The host picks among its own without regard to our exclusions.
    known = list(filter(_is_known_to_host, ordered))
    if known:
        _shadow(known, known[0])
        yield_to_host(ordered, [skill for skill in known[:1] if skill.excluded])
    live = [skill for skill in ordered if not skill.excluded]
    trusted = [skill for skill in live if skill.root.confirmed] or live
    winner = None
    for skill in [skill for skill in trusted if not _is_other_version(skill, version_policy)] or trusted:
        if winner is None or _beats(skill, winner):
            winner = skill
    if winner:
        _shadow(live, winner)
    return sorted(ordered, key=lambda skill: (skill is not winner, not skill.shadowed_by))
