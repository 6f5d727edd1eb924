"""The hooks on the model's own tool calls: counting the skills that it uses, and letting it read the store."""

from __future__ import annotations

import os

from singular.config.context import Context
from singular.hooks.turn import Turn
from singular.state.history import HistoryEvent
from singular.system.paths import is_within


def on_skill_used(turn: Turn) -> None:
    turn.silence = "this hook only counts"
    name = turn.event.used_skill.lstrip("/")
    if name and name.isprintable() and turn.context.settings["mode"] != "off":
        turn.record_usage("used", [name])
        if not turn.event.in_subagent:
            turn.history.add(HistoryEvent("used", name))


def on_read(turn: Turn) -> None:
    turn.silence = "the file is not in the store"
    if _is_stored_document(turn.context, turn.event.read_path):
        turn.reply.allowed_because = "a sanitized document of a skill that Singular loaded"


def _is_stored_document(context: Context, path: str) -> bool:
    """Whether `path` is a real file of a loaded skill inside the store, as this version's sanitizer wrote it."""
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
