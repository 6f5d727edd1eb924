"""One run of a hook: the event that came in, and the reply that is put together."""

from __future__ import annotations

from singular.routing.decision import MAX_CONTEXT_UNITS
from singular.state.history import TOLD, Session
from singular.system.cache import short_key
from singular.system.text import TAG, utf16_length, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.context import Context


class Turn:
    """In a dry run nothing is remembered and no job is started. `silence` says why nothing was added."""

    def __init__(self, context: Context, event: dict[str, Any], host: str, *, dry_run: bool = False) -> None:
        self.context = context
        self.event = event
        self.host = host
        # `doctor` runs the hook for real. That must not show up in `stats`, and any message counts as a failure.
        self.is_trial = event.get("singular_trial") is True
        self.dry_run = dry_run or self.is_trial
        self.session = Session(context.environment, self.text("session_id"))
        self.starts_session = False
        self.silence = ""
        self.for_model: list[str] = []
        self.for_user: list[str] = []
        # Further keys of the reply, and of its hookSpecificOutput.
        self.general: dict[str, Any] = {}
        self.specific: dict[str, Any] = {}

    def text(self, key: str) -> str:
        value = self.event.get(key)
        return value if isinstance(value, str) else ""

    def tool_input(self) -> dict[str, Any]:
        value = self.event.get("tool_input")
        return value if isinstance(value, dict) else {}

    @property
    def room(self) -> int:
        """How many more UTF-16 units the host would pass to the model whole."""
        return MAX_CONTEXT_UNITS - sum(utf16_length(text) + 1 for text in self.for_model)

    def tell_once(self, message: str) -> None:
        """Tell the user of a lasting fault once a session; where that cannot be remembered, at its start."""
        mark = TOLD + short_key(message)
        if mark not in self.session and (self.session.mark(mark) or self.starts_session):
            self.for_user.append(f"{TAG} {message}")

    def start_job(self, name: str, *arguments: str, pause_seconds: float = 0.0) -> None:
        if not self.dry_run:
            from singular.state.jobs import start_job

            start_job(self.context, name, *arguments, pause_seconds=pause_seconds)

    def reply(self, event_name: str) -> dict[str, Any]:
        reply, specific = dict(self.general), dict(self.specific)
        if self.for_user:
            reply["systemMessage"] = visible("\n".join(self.for_user))
        if self.for_model:
            specific["additionalContext"] = "\n".join(self.for_model)
        if specific:
            reply["hookSpecificOutput"] = {"hookEventName": event_name, **specific}
        return reply
