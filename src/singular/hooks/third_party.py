"""What the hooks do about third-party skills."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.hooks.turn import Turn
    from singular.routing.decision import Decision
    from singular.routing.library import Library
    from singular.state.context import Context


def on_prompt(turn: Turn, prompt: str, library: Library, local: Decision) -> None:
    """Called in `suggest` and `auto`, and in `local` when there are pinned skills, after the local hint is added."""


def on_session_start(turn: Turn) -> None:
    """Called in every mode but `off`."""


def may_read(context: Context, path: str) -> bool:
    return False
