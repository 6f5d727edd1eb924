"""What the hooks do about third-party skills. Suggesting reads only the cache; loading is in hooks/auto_load.py."""

from __future__ import annotations

import os

from singular.search.index.segment import DamagedIndexError
from singular.system.paths import is_within
from singular.system.text import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from singular.config.context import Context
    from singular.hooks.turn import Turn
    from singular.library.library import Library
    from singular.remote.catalogue.candidates import Candidate, Chooser
    from singular.remote.catalogue.remote_index import RemoteIndex
    from singular.routing.decision import Decision

# A candidate that has only its name to be judged on needs this share of that name in the prompt.
_NAME_ALONE = 0.5


def on_prompt(turn: Turn, prompt: str, library: Library, local: Decision) -> None:
    """Called in `suggest` and `auto`, and in `local` when there are pinned skills, after the local hint is added."""
    settings = turn.context.settings
    if settings["mode"] == "auto":
        _warn_of_auto(turn)
    hints = len("\n".join(turn.for_model))
    wanted = len(prompt) >= settings["minPromptChars"] and settings["maxCandidates"] and not local.is_confident
    if pinned := [text for text in settings["pinnedSkills"] if f"pinned:{text}" not in turn.session]:
        from singular.hooks.pinned_reply import PinnedReply

        if not (reply := PinnedReply(turn, pinned)).reuse():
            from singular.hooks.auto_load import load_pinned

            load_pinned(turn, pinned, reply)
    if wanted and settings["mode"] != "local" and (settings["sources"] or not settings["offline"]):
        from singular.remote.catalogue.remote_index import RemoteIndex

        catalogue, fitting = RemoteIndex(turn.context), []
        try:
            if catalogue.segments:
                fitting = _offer(turn, prompt, library, catalogue, settings["contextBudgetChars"] - hints)
        except DamagedIndexError:
            catalogue.is_whole = False
        unaudited = [one.reference for one in fitting if not one.source and one.audit == "unknown"]
        _refresh_if_due(turn, prompt, catalogue, unaudited)


def may_read(context: Context, path: str) -> bool:
    """Only a real file of a loaded skill inside the store, as this version's sanitizer wrote it."""
    from singular.remote.installed.sanitizer_version import FOLDER_KEY_CHARS, versioned_key

    state = os.path.realpath(context.environment.state_dir)
    store, trees = os.path.join(state, "store"), os.path.join(state, "trees")
    if "\0" in path or not os.path.isabs(path) or not os.path.isdir(trees):
        return False
    real = os.path.realpath(path)
    # A host may resolve `..` before or after links, so both readings have to agree.
    if real != os.path.realpath(os.path.normpath(path)) or not is_within(real, store) or not os.path.isfile(real):
        return False
    # A project can point SINGULAR_HOME at the parent of any folder that happens to be called `store`.
    digest = real[len(store) + 1 :].split(os.sep)[0].removesuffix(".files.txt").rpartition("-")[2]
    return any(versioned_key(name)[:FOLDER_KEY_CHARS] == digest for name in os.listdir(trees))


def _warn_of_auto(turn: Turn) -> None:
    marker = turn.context.environment.state_path(".auto-mode-warned")
    if not os.path.exists(marker):
        turn.tell_once(
            "Warning: the mode is auto, so third-party text that you have not read is loaded without asking, and it "
            "can try to steer the model (prompt injection). `/singular mode suggest` turns that off."
        )
        try:
            if not turn.dry_run:
                open(marker, "wb").close()
        except OSError:
            pass


def _refresh_if_due(turn: Turn, prompt: str, catalogue: RemoteIndex, unaudited: list[str]) -> None:
    from singular.system.cache import PAUSE_SECONDS

    due = catalogue.is_due()
    if not due and (catalogue.is_waiting or turn.context.settings["offline"]):
        return
    from singular.remote.catalogue.tech_words import MAX_WORDS_PER_PROMPT, tech_words

    words = catalogue.unsearched(tech_words(prompt)[:MAX_WORDS_PER_PROMPT])
    if turn.dry_run and words:
        turn.for_user.append(f"{TAG} These words would be sent to the registry: {', '.join(words)}")
    wanted = words + catalogue.unsearched(unaudited)
    if due or wanted:
        turn.start_job("catalogue", *wanted, pause_seconds=PAUSE_SECONDS)


def _offer(turn: Turn, prompt: str, library: Library, catalogue: RemoteIndex, room: int) -> list[Candidate]:
    from singular.remote.catalogue.candidates import Chooser

    chooser = Chooser(turn.context, library, catalogue.segments)
    fitting = _fitting(chooser, prompt, turn.context.settings["maxCandidates"])
    if fitting and turn.context.settings["mode"] == "auto":
        from singular.hooks.auto_load import is_eligible, load_unasked

        best = _fitting(chooser, prompt, 1, lambda candidate: is_eligible(candidate, prompt))
        if best and load_unasked(turn, best[0]):
            return []
    for candidate in fitting:
        if f"suggested:{candidate.reference}" not in turn.session:
            room -= _suggest(turn, candidate, min(room, turn.room))
    return fitting


def _fitting(
    chooser: Chooser, prompt: str, most: int, accept: Callable[[Candidate], bool] | None = None
) -> list[Candidate]:
    fitting = []
    for match in chooser.ranked(prompt, most + 1, accept):
        fits = match.shown
        if not match.item.description:
            from singular.remote.catalogue.relevance import name_overlap

            overlap = name_overlap(prompt, match.item.skill)
            fits = overlap >= _NAME_ALONE or (fits and overlap > 0)
        if fits:
            fitting.append(match.item)
    return fitting[:most]


def _suggest(turn: Turn, candidate: Candidate, room: int) -> int:
    """Returns the characters used. No word of the skill's own text goes in."""
    from singular.remote.wording import describe_stats

    reference = candidate.reference
    facts = f"{reference} ({describe_stats(candidate.installs, candidate.audit, candidate.source, candidate.checked)})"
    command = f"{'/singular' if turn.host == 'claude' else 'singular'} load {reference}"
    line = (
        f"{TAG} The third-party skill {facts} may fit this request. It is not loaded, and only the user may load it. "
        f"If it would help, tell them to type: {command}"
    )
    if len(line) >= room:
        return 0
    turn.for_model.append(line)
    turn.for_user.append(f"{TAG} {facts} may fit. To use it, type: {command}")
    turn.session.mark(f"suggested:{reference}")
    return len(line) + 1
