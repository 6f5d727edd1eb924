"""One run of a hook: the event that came in, its handler, and the reply that is put together."""

from __future__ import annotations

from singular.config.context import Context
from singular.hosts.host import HookEvent, Host, Reply
from singular.state.history import History, HistoryEvent
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.text import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from singular.routing.decision import Item

# hook: (the module of its handler, the handler)
HOOKS = {
    "session": ("session_start", "on_session_start"),
    "prompt": ("prompt", "on_prompt"),
    "expand": ("slash", "on_slash_command"),
    "subagent": ("session_start", "on_subagent_start"),
    "agent": ("prompt", "on_agent_call"),
    "read": ("file_reads", "on_read"),
    "edit": ("prompt", "on_edit"),
    "compact": ("session_start", "on_compaction"),
    "skill": ("skill_use", "on_skill_used"),
}


class Turn:
    """One run of a hook. A dry run records nothing and starts no job. `silence` says why nothing was added.

    `from_doctor` marks a real run that `doctor` started. It must not show in `stats`, and any message fails the check.
    """

    def __init__(
        self, context: Context, host: Host, hook: str, event: HookEvent, *, dry_run: bool, from_doctor: bool = False
    ) -> None:
        self.context, self.host, self.hook, self.event = context, host, hook, event
        self.dry_run, self.from_doctor = dry_run, from_doctor
        self.history = History(context.environment, event.session_id)
        self.reply = Reply()
        self.silence = ""

    def run(self) -> None:
        """Run the hook's handler. What it had added to the reply before a failure is kept."""
        module, handler = HOOKS[self.hook]
        try:
            getattr(__import__(f"singular.hooks.{module}", fromlist=[handler]), handler)(self)
        except (SingularError, OSError) as error:
            self.context.log("warn", f"hook {self.hook} failed", error=type(error).__name__)
            self.tell_once(str(error))
        except Exception as error:
            from singular.system.log import crash_report

            self.context.log("error", f"hook {self.hook} crashed", **crash_report(error))
            self.tell_once("internal error in a hook; `singular doctor` shows where, so that you can report it")

    def listener_history(self) -> History:
        """The history of whoever gets the reply: the conversation's, or inside a subagent, that subagent's own."""
        session, agent = self.event.session_id, self.event.agent_id
        return History(self.context.environment, session and f"{session} {agent}") if agent else self.history

    def give(self, *items: Item, remember: Sequence[HistoryEvent] = ()) -> None:
        self.reply.for_model += [item.for_model for item in items if item.for_model]
        self.reply.for_user += [item.for_user for item in items if item.for_user]
        self.history.add(*remember, *[event for item in items for event in item.events])

    def tell_once(self, message: str) -> None:
        """Tell the user of a lasting fault once a session; where that cannot be recorded, at the session's start."""
        key = short_key(message)
        if self.history.ever(key, "told"):
            return
        if self.history.add(HistoryEvent("told", key)) or self.hook == "session":
            from singular.config.own_command import with_working_command

            self.reply.for_user.append(f"{TAG} {with_working_command(self.context.environment, message)}")

    def report_config_problems(self) -> None:
        for notice in () if self.from_doctor else self.context.environment.notices:
            self.tell_once(notice)
        for problem in self.context.settings.problems:
            self.tell_once(f"{problem}. Until that is fixed, only installed skills are routed.")
        for problem in () if self.from_doctor else self.context.rules.problems:
            self.tell_once(f"{problem}. Until that is fixed, nothing in that file counts.")

    def record_usage(self, event: str, names: list[str]) -> None:
        if names and not self.dry_run:
            from singular.state.usage import record

            record(self.context, self.history.key, event, names)

    def start_job(self, name: str, *arguments: str, pause_seconds: float = 0.0) -> None:
        if not self.dry_run:
            from singular.state.jobs import start_job

            start_job(self.context, name, *arguments, pause_seconds=pause_seconds)
