"""The errors of fetching a skill. Each cause has its own message, so that none is mistaken for "no such skill"."""

from __future__ import annotations

from singular.system.errors import SingularError

OFFLINE, RATE_LIMITED, TIMED_OUT, PRIVATE, NOT_FOUND = "offline", "rate-limited", "timed-out", "private", "not-found"
BROKEN, TOO_LARGE = "broken", "too-large"

_MESSAGES = {
    OFFLINE: ("offline: cannot reach {}", "check the network, or use a pack (`singular sources add FILE`)"),
    RATE_LIMITED: ("{} is rate-limited", "try again later"),
    TIMED_OUT: ("{} timed out", "try again; a terminal waits longer than a hook"),
    PRIVATE: (
        "{} is private, or does not exist: it asked for credentials",
        "check the spelling; a private repository needs `singular sources add URL` and your git credential helper",
    ),
    NOT_FOUND: ("{} was not found", "check the spelling"),
    BROKEN: ("{} gave no usable answer", "try again later"),
    TOO_LARGE: ("{} is too large", ""),
}
_NEXT_STEPS = {
    "allowlist": "if you trust it, run `singular config add allowlist {}`, or `singular sources add` it",
    "source": "if you trust it, register it with `singular sources add`",
    "blocked": "remove that entry from config.json to use it",
    "floor": "lower `installFloor` in config.json to use it",
    "audit": "read the audit on skills.sh; `requireAuditPass: false` lets it through",
}


class UnavailableError(SingularError):
    def __init__(self, state: str, what: str, detail: str = "", next_step: str = "") -> None:
        message, usual_step = _MESSAGES[state]
        super().__init__(message.format(what) + (f" {detail}" if detail else ""), next_step or usual_step)
        self.state = state
        self.detail = detail


class NoSuchSkillError(SingularError):
    """The repository or source was read, and does not hold the skill."""

    def __init__(self, skill: str, place: str, present: list[str], repository: str = "owner/repo") -> None:
        listed = ", ".join(present[:20]) + (f" and {len(present) - 20:,} more" if len(present) > 20 else "")
        missing = f'skill "{skill}" was not found: it is no longer in {place}, or never was'
        super().__init__(
            missing if skill else f"name one skill in {place}, as {repository}@skill",
            f"it has: {listed}" if present else "it has no skills",
        )
        self.is_ambiguous = not skill and bool(present)


class MissingProgramError(SingularError):
    """There is no git or ssh, as on many machines that have no network."""


class RefusedError(SingularError):
    """A gate, such as the allowlist or the audit, rejected the skill."""

    def __init__(self, reference: object, rejection: tuple[str, str]) -> None:
        self.gate, reason = rejection
        owner = str(reference).partition("/")[0]
        super().__init__(f"refused {reference}: {reason}", _NEXT_STEPS.get(self.gate, "").format(owner))


def enforce(reference: object, rejection: tuple[str, str] | None) -> None:
    if rejection:
        raise RefusedError(reference, rejection)
