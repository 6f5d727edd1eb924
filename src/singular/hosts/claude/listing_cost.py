"""An estimate of what Claude Code's own skill listing costs in every request, and of what would cut it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.environment import Environment
    from singular.hosts.claude.settings import ClaudeSettings
    from singular.skills.skill import Skill

FRACTION = "skillListingBudgetFraction"
# The built-in skills keep their descriptions under any budget. A fraction of 0 is ignored.
NAMES_ONLY = 0.0001
# A budget in characters, which overrides the fraction.
BUDGET_VARIABLE = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
WINDOWS = {"200k": 200_000, "1M": 1_000_000}

# As observed in Claude Code 2.1.358, in characters.
_BUILT_IN_CHARS = 6400
_NAME_OVERHEAD, _DESCRIPTION_OVERHEAD = 3, 2
_DEFAULT_DESCRIPTION_CAP = 1536
_DEFAULT_FRACTION = 0.01
_CHARS_PER_TOKEN = 3


class ListingCost:
    def __init__(self, chars: int, described: int) -> None:
        self.chars, self.described = chars, described


class Listing:
    """The listing of the usable `skills`. Names are always in it, and descriptions while the budget lasts."""

    def __init__(self, skills: list[Skill], settings: ClaudeSettings, environment: Environment) -> None:
        self.skills = [skill for skill in skills if not skill.excluded and not skill.by_file]
        self.settings, self._environment = settings, environment
        budget = self._variable(BUDGET_VARIABLE)
        self.fixed_budget = int(budget) if budget.isdecimal() and len(budget) < 20 else 0

    def _variable(self, name: str) -> str:
        return str(self.settings.setting("env", name)[0] or self._environment.variables.get(name, "")).strip()

    def window_of(self, model: str = "") -> str:
        """The likely window. No event says, and only the terminal UI names the model at a session's start."""
        model = model or self._variable("ANTHROPIC_MODEL") or str(self.settings.setting("model")[0])
        generation = next((part for part in model.split("-") if part.isdecimal()), "")
        is_older = generation in ("3", "4") and "[1m]" not in model.lower()
        is_disabled = self._variable("CLAUDE_CODE_DISABLE_1M_CONTEXT").lower() in ("1", "true", "yes", "on")
        return "200k" if is_older or is_disabled else "1M"

    def cost(self, window: str, **changed: Any) -> ListingCost:
        """`changed` overrides Claude Code's settings."""

        def setting(key: str, default: Any) -> Any:
            value = self.settings.setting(key)[0]
            return changed.get(key, value if type(value) in (type(default), int) and value > 0 else default)

        budget = self.fixed_budget or setting(FRACTION, _DEFAULT_FRACTION) * WINDOWS[window] * _CHARS_PER_TOKEN
        cap = setting("skillListingMaxDescChars", _DEFAULT_DESCRIPTION_CAP)
        chars = 0 if setting("disableBundledSkills", False) else _BUILT_IN_CHARS
        chars += sum(len(skill.name) + _NAME_OVERHEAD for skill in self.skills)
        described = 0
        for skill in self.skills:
            cost = min(len(skill.description), cap) + _DESCRIPTION_OVERHEAD
            is_name_only = not skill.plugin and self.settings.skill_overrides.get(skill.name) == "name-only"
            if not is_name_only and chars + cost <= budget:
                chars, described = chars + cost, described + 1
        return ListingCost(chars, described)

    def saving(self, window: str, **changed: Any) -> int:
        return self.cost(window).chars - self.cost(window, **changed).chars
