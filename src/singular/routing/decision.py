"""The input and the output of `route`."""

from __future__ import annotations

from singular.config.rules import USER
from singular.state.history import HistoryEvent
from singular.system import quick_json
from singular.system.text import TAG, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from singular.config.context import Context
    from singular.config.rules import Rule
    from singular.hosts.host import Host
    from singular.library.library import Library
    from singular.remote.catalogue.candidates import Candidate
    from singular.remote.remote_index import RemoteIndex
    from singular.routing.judge.reading import Reading
    from singular.routing.judge.verdicts import Verdict
    from singular.search.rank.ranking import Match
    from singular.skills.skill import Skill
    from singular.state.history import History

# How many of the skills that were not named a decision's record has.
_EXPLAINED = 3


class Request:
    """One prompt and all that its decision depends on. `library` is open, and holds what is known of the project.

    `ranked` asks for at least that many matches, to explain the decision. `installed_only` leaves out third-party
    skills. `for_subagent` means that the prompt is a subagent's task: it sees none of the conversation. `edited` is a
    file that the model is about to edit, and stands in for the prompt.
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
        edited: str = "",
    ) -> None:
        self.prompt, self.context, self.host, self.library, self.history = prompt, context, host, library, history
        self.ranked, self.installed_only, self.for_subagent = ranked, installed_only, for_subagent
        self.edited = edited


class Item:
    """One thing that a prompt is given: text for the model, a line for the user, and the events to record."""

    for_model = for_user = ""
    events: Sequence[HistoryEvent] = ()


class StackLine(Item):
    """The project's stack, for a conversation that has not had it."""

    def __init__(self, text: str) -> None:
        self.for_model, self.events = text, [HistoryEvent("stack")]


class SearchLine(Item):
    """That the model can search for skills, for a conversation whose own list of them lacks descriptions."""

    def __init__(self, *, is_listed: bool = True) -> None:
        lack = "Some skills in your list have no description" if is_listed else "You have skills that are not listed"
        load = "Load a listed skill as usual, and any other" if is_listed else "Load one"
        self.for_model = (
            f"{TAG} {lack}. To find one for a task, search them all in your own words: call the MCP tool skills__list "
            f"with `search`. {load} with skills__get."
        )
        self.events = [HistoryEvent("search")]


class Hint(Item):
    """The name of an installed skill, and how to use it. A `rule` asks for it, or a `verdict`, or both."""

    def __init__(self, skill: Skill, rule: Rule | None, verdict: Verdict[Skill] | None, *, for_subagent: bool) -> None:
        self.skill, self.name, self.rule = skill, skill.name, rule
        events = []
        if rule:
            events.append(HistoryEvent("rule" if rule.scope == USER else "project-rule", skill.name, skill.root.path))
        if verdict:
            event = HistoryEvent("subagent" if for_subagent else "hint", skill.name, skill.root.path)
            events.append(event.with_scores({"confidence": verdict.confidence}))
        self.events = events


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
    and `remote_index` is where they were looked for, if they were. `problems` are messages about loads. `muted` names
    the skills that would have been candidates, and `passed_over` says why a rule did not name its skill.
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
        self.muted: list[str] = []
        self.passed_over: dict[str, str] = {}

    @property
    def hints(self) -> list[Hint]:
        return [item for item in self.items if isinstance(item, Hint)]

    @property
    def shown(self) -> list[str]:
        """The names of the installed skills that are hinted."""
        return [hint.name for hint in self.hints]

    @property
    def memory(self) -> list[HistoryEvent]:
        """What to record of the prompt itself, for the turns after it."""
        return [HistoryEvent("prompt").with_scores(self.reading.memory())] if self.reading else []

    def record(self, subject: str, project: str) -> HistoryEvent:
        """What `why` tells of this decision on a prompt, an edit or a task. It has no word of the prompt or a rule."""
        shown, reading = self.shown, self.reading
        judged = sorted([one for one in self.verdicts if one.ground], key=lambda one: -one.margin)
        details = {
            "on": subject,
            "silence": self.silence,
            "hints": [[hint.name, *([hint.rule.scope, hint.rule.trigger] if hint.rule else [])] for hint in self.hints],
            "suggested": [item.reference for item in self.suggestions],
            "work": {kind: round(reading.welcome[kind], 2) for kind in reading.kinds} if reading else None,
            "judged": [
                [one.item.name, int(one.confidence * 100) / 100, round(one.bar, 2), one.fits, one.basis]
                for place, one in enumerate(judged)
                if place < _EXPLAINED or one.item.name in shown
            ],
            "muted": self.muted[:_EXPLAINED],
            "passedOver": dict(list(self.passed_over.items())[:_EXPLAINED]),
        }
        return HistoryEvent("decision", quick_json.dumps({key: one for key, one in details.items() if one}), project)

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
