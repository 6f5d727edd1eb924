"""The input and the output of `route`."""

from __future__ import annotations

from singular.state.history import HistoryEvent
from singular.system.text import utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from singular.config.context import Context
    from singular.hosts.host import Host
    from singular.library.library import Library
    from singular.remote.catalogue.candidates import Candidate
    from singular.remote.remote_index import RemoteIndex
    from singular.routing.judge.reading import Reading
    from singular.routing.judge.verdicts import Verdict
    from singular.search.rank.ranking import Match
    from singular.skills.skill import Skill
    from singular.state.history import History


class Request:
    """One prompt and all that its decision depends on. `library` is open, and holds what is known of the project.

    `ranked` asks for at least that many matches, to explain the decision. `installed_only` leaves out third-party
    skills. `for_subagent` means that the prompt is a subagent's task: it sees none of the conversation.
    """

    def __init__(
        self,
        prompt: str,
        context: Context,
        host: Host,
        library: Library,
        history: History,
        *,
        ranked: int = 0,
        installed_only: bool = False,
        for_subagent: bool = False,
    ) -> None:
        self.prompt, self.context, self.host, self.library, self.history = prompt, context, host, library, history
        self.ranked, self.installed_only, self.for_subagent = ranked, installed_only, for_subagent


class Item:
    """One thing that a prompt is given: text for the model, a line for the user, and the events to record."""

    for_model = for_user = ""
    events: Sequence[HistoryEvent] = ()


class StackLine(Item):
    """The project's stack, for a conversation that has not had it."""

    def __init__(self, text: str) -> None:
        self.for_model, self.events = text, [HistoryEvent("stack")]


class Hint(Item):
    """The name of an installed skill, and how to use it."""

    def __init__(self, skill: Skill, text: str, confidence: float, *, for_subagent: bool) -> None:
        self.name, self.for_model = skill.name, text
        event = HistoryEvent("subagent" if for_subagent else "hint", skill.name, skill.root.path)
        self.events = [event.with_scores({"confidence": confidence})]


class Suggestion(Item):
    """The reference of a third-party skill that the user may want to load."""

    def __init__(self, reference: str, for_model: str, for_user: str) -> None:
        self.reference, self.for_model, self.for_user = reference, for_model, for_user
        self.events = [HistoryEvent("suggested", reference)]


class Load(Item):
    """A third-party skill to put in the context: an entry of `pinnedSkills`, or the `candidate` that `auto` chose.

    It has no text until routing/loads.py has filled it in, since that may take a fetch. `log` then describes it.
    """

    def __init__(self, reference: str, candidate: Candidate | None = None) -> None:
        self.reference, self.candidate = reference, candidate
        self.log: dict[str, str] = {}


class Decision:
    """What a prompt is given, in order, and why.

    `silence` says why there is no hint. `matches` is by subject, with the skills that fit ahead of all but a relevant
    first; the likeliest have `verdicts`. `candidates` are the third-party skills that fit, suggested now or earlier,
    and `remote_index` is where they were looked for, if they were. `problems` are messages about loads.
    """

    def __init__(self, silence: str = "", reading: Reading | None = None) -> None:
        self.items: list[Item] = []
        self.silence, self.reading = silence, reading
        self.terms: list[str] = []
        self.matches: list[Match[Skill]] = []
        self.verdicts: list[Verdict[Skill]] = []
        self.candidates: list[Candidate] = []
        self.remote_index: RemoteIndex | None = None
        self.problems: list[str] = []

    @property
    def shown(self) -> list[str]:
        """The names of the installed skills that are hinted."""
        return [item.name for item in self.items if isinstance(item, Hint)]

    @property
    def memory(self) -> list[HistoryEvent]:
        """What to record of the prompt itself, for the turns after it."""
        return [HistoryEvent("prompt").with_scores(self.reading.memory())] if self.reading else []

    def kind_of(self, name: str) -> str:
        """The kind of work for which this skill was judged, or "" if it was judged on its subject or not at all."""
        return next((one.kind for one in self.verdicts if one.item.name == name and one.is_on_kind), "")

    @property
    def suggestions(self) -> list[Suggestion]:
        return [item for item in self.items if isinstance(item, Suggestion)]

    @property
    def loads(self) -> list[Load]:
        return [item for item in self.items if isinstance(item, Load)]

    @property
    def text(self) -> str:
        return "\n".join([item.for_model for item in self.items if item.for_model])

    def room(self, limit: int, without: Sequence[Item] = ()) -> int:
        """How many of `limit` UTF-16 units are left."""
        texts = [item.for_model for item in self.items if item not in without]
        return limit - sum([utf16_length(text) + 1 for text in texts if text])

    def drop(self, items: Sequence[Item]) -> None:
        self.items = [item for item in self.items if item not in items]
