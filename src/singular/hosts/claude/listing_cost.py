"""An estimate of what Claude Code's own skill listing costs in every conversation, and of what would cut it."""

from __future__ import annotations

from typing import Any, NamedTuple

from singular.hosts.claude.settings import ClaudeSettings
from singular.skills.skill import Skill

# As observed in Claude Code 2.1.358, in characters.
BUILT_IN_CHARS = 6400
_NAME_OVERHEAD, _DESCRIPTION_OVERHEAD = 3, 2
_DEFAULT_DESCRIPTION_CAP = 1536
_DEFAULT_FRACTION = 0.01
_CHARS_PER_TOKEN = 3
WINDOWS = {"200k": 200_000, "1M": 1_000_000}


class ListingCost(NamedTuple):
    chars: int
    described: int


def listing_cost(skills: list[Skill], settings: ClaudeSettings, window_tokens: int, **changed: Any) -> ListingCost:
    """Names are always listed, and whole descriptions while the budget lasts. `changed` overrides host settings."""

    def setting(key: str, default: Any) -> Any:
        value = settings.setting(key)[0]
        return changed.get(key, value if type(value) in (type(default), int) else default)

    budget = setting("skillListingBudgetFraction", _DEFAULT_FRACTION) * window_tokens * _CHARS_PER_TOKEN
    cap = setting("skillListingMaxDescChars", _DEFAULT_DESCRIPTION_CAP)
    chars = 0 if setting("disableBundledSkills", False) else BUILT_IN_CHARS
    chars += sum(len(skill.name) + _NAME_OVERHEAD for skill in skills)
    described = 0
    for skill in skills:
        cost = min(len(skill.description), cap) + _DESCRIPTION_OVERHEAD
        is_name_only = not skill.plugin and settings.skill_overrides.get(skill.name) == "name-only"
        if not is_name_only and chars + cost <= budget:
            chars, described = chars + cost, described + 1
    return ListingCost(chars, described)
