"""The hook on the model's reads. It allows those of loaded and hinted skills' files, and counts the latter as uses."""

from __future__ import annotations

import os

from singular.config.context import Context
from singular.hooks.turn import Turn
from singular.library.library import Library
from singular.skills.skill import Skill
from singular.state.history import HistoryEvent
from singular.system.paths import is_within

# The events that send the model to a skill's files. A project's rule does too, but never opens them to it.
_GRANTING = ("hint", "subagent", "rule", "requested")


def on_read(turn: Turn) -> None:
    turn.silence = "the file belongs to no skill that was loaded or hinted"
    path = turn.event.read_path
    if "\0" in path or not os.path.isabs(path):
        return
    real = os.path.realpath(path)
    # A host may resolve `..` before or after links, so both readings have to agree.
    if real != os.path.realpath(os.path.normpath(path)) or not os.path.isfile(real):
        return
    if _is_stored_document(turn.context, real):
        turn.reply.allowed_because = "a sanitized document of a skill that Singular loaded"
    else:
        _read_hinted_skill(turn, real)


def count_read(turn: Turn) -> None:
    """Count a finished read of a hinted skill's file, or of the SKILL.md of any skill that is loaded that way."""
    environment = turn.context.environment
    path = environment.expand(turn.event.read_path)
    names = [event.subject for event in turn.history.events if event.kind in (*_GRANTING, "project-rule")]
    if os.path.basename(path) == "SKILL.md":
        from singular.skills.reading import read_skill
        from singular.skills.scanning import known_file

        parsed = read_skill(known_file(path, os.path.basename(os.path.dirname(path)), "named"), [])
        names += [parsed.skill.name] if parsed else []
    if names:
        library = Library(turn.context, turn.host)
        library.open_with_deadline()
        for skill in (skill for name in dict.fromkeys(names) for skill in library.named(name)[:1]):
            if skill.by_file and os.path.realpath(skill.path) == os.path.realpath(path):
                _count_use(turn, skill)


def _is_stored_document(context: Context, real: str) -> bool:
    """Whether this is a file of a loaded skill inside the store, as this version's sanitizer wrote it."""
    state = os.path.realpath(context.environment.state_dir)
    store, trees = os.path.join(state, "store"), os.path.join(state, "trees")
    if not is_within(real, store) or not os.path.isdir(trees):
        return False
    from singular.remote.installed.sanitizer_version import FOLDER_KEY_CHARS, versioned_key

    # A project can point SINGULAR_HOME at the parent of any folder that happens to be called `store`.
    digest = real[len(store) + 1 :].split(os.sep)[0].removesuffix(".files.txt").rpartition("-")[2]
    return any(versioned_key(name)[:FOLDER_KEY_CHARS] == digest for name in os.listdir(trees))


def _read_hinted_skill(turn: Turn, real: str) -> None:
    kinds: dict[tuple[str, str], set[str]] = {}
    for event in turn.history.events:
        if event.kind in (*_GRANTING, "project-rule"):
            kinds.setdefault((event.subject, event.root), set()).add(event.kind)
    if not kinds or turn.context.settings.problems:
        return
    library = Library(turn.context, turn.host)
    library.open_with_deadline()
    for (name, root), told in kinds.items():
        skill = next(iter(library.named(name)), None)
        # The policy holds as it is now, whatever it was at the time of the hint.
        if not skill or skill.root.path != root or not skill.by_file or library.policy.why_not_on_request(skill):
            continue
        is_on = "requested" in told or not (skill.excluded or turn.context.settings["mode"] == "off")
        if is_on and _is_file_of(library, skill, turn.event.read_path, real):
            _count_use(turn, skill)
            if skill.root.origin == "library" and not told.isdisjoint(_GRANTING):
                turn.reply.allowed_because = "a file of a library skill that Singular named in this conversation"


def _is_file_of(library: Library, skill: Skill, path: str, real: str) -> bool:
    """Whether it is the skill's own file, or one of those that `skills__get` would give."""
    folder, name = os.path.split(skill.path)
    # The links in a folder that lies in the project are the project's, and could lead anywhere.
    bounds = [folder, skill.root.path] if library.context.environment.in_project(skill.root.path) else [folder]
    if not all(is_within(real, os.path.realpath(bound)) for bound in bounds):
        return False
    if real == os.path.join(os.path.realpath(folder), name):
        return not name.startswith(".")
    from singular.serving.details import Bundle
    from singular.serving.served_skills import ServedSkills

    # As it was asked for, since a link with a dot name is refused too.
    asked = os.path.normpath(path)
    file, start = (asked, folder) if is_within(asked, folder) else (real, os.path.realpath(folder))
    return Bundle(ServedSkills(library), skill).gives(os.path.relpath(file, start))


def _count_use(turn: Turn, skill: Skill) -> None:
    if not turn.history.in_context(skill.name, "used"):
        turn.record_usage("used", [skill.name])
        if not turn.event.agent_id:
            turn.history.add(HistoryEvent("used", skill.name, skill.root.path))
