"""`singular slim`: what a host's skill listing costs, and cutting it: to names in Claude Code, or wholly."""

from __future__ import annotations

from typing import Any

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, columns, flag
from singular.commands.framework.opening import library_as_routed
from singular.commands.setup import whole_listing
from singular.hosts import routing_hosts
from singular.hosts.claude import CLAUDE
from singular.hosts.claude.listing_cost import FRACTION, NAMES_ONLY, WINDOWS, Listing
from singular.hosts.claude.settings import ClaudeSettings
from singular.setup.plugin_state import PluginState
from singular.setup.slim import Slimmed, listing_of, overridden_by, saving
from singular.system.json_files import as_object
from singular.system.text import counted

_TRADE = (
    "The trade: the model sees only your skills' names, until a hint or its own search gives a description.\n"
    "Claude Code asks before that search, until you allow its tool, skills__list.\n"
    "It can still call them all, but about half of real needs get no hint, so it may miss one that it finds today.\n"
    "Claude Code's built-in skills keep their descriptions; its commands /init and /security-review lose theirs."
)
_OTHERS = [host for host in routing_hosts() if host.can_drop_listing]


def _costs(listing: Listing, windows: dict[str, dict[str, int]]) -> str:
    rows = [
        (window, f"{row['chars']:,}", f"{row['described']:,}", f"{row['savesChars']:,}")
        for window, row in windows.items()
    ]
    heading = f"Claude Code lists {counted(len(listing.skills), 'skill')} of yours in every request. As estimated:"
    return heading + "\n" + columns(rows, ("WINDOW", "CHARACTERS", "DESCRIBED", "NAMES ONLY WOULD SAVE"), indent="  ")


def _why_no_saving(call: Call, listing: Listing) -> str:
    if cause := overridden_by(listing):
        return f"{cause} decides the listing's size here."
    if listing.settings.user_file in Slimmed(call.context).files and listing.skills:
        return f"the listing is cut to names already. `{call.program} slim --undo` restores it."
    return "the listing holds no description of yours."


def _warnings(call: Call, listing: Listing) -> list[str]:
    plugin, lines = PluginState(call.context.environment), []
    if not saving(listing, listing.window_of()):
        lines.append("Your model seems to have the 200k window, where there is nothing to save.")
    is_running = call.context.in_host or any(map(plugin.is_enabled, plugin.here))
    if not is_running or call.context.settings["mode"] == "off":
        lines.append("Warning: Singular gives no hints in Claude Code now, so nothing would make up for the loss.")
    return lines


def _slim(call: Call) -> Result:
    """Go through the host that was named; or else each that has Singular's script, and Claude Code."""
    named, noted = call.args.host, Slimmed(call.context).hosts
    found = (host for host in _OTHERS if host.name in noted or whole_listing.has_script(call, host))
    others = [host for host in _OTHERS if host.name == named] if named else list(found)
    results = {
        host.name: (whole_listing.restore if call.args.undo else whole_listing.drop)(call, host) for host in others
    }
    data = {"hosts": {name: result.data for name, result in results.items()}}
    texts = [result.text for result in results.values()]
    if named in (None, CLAUDE.name):
        own = _undo(call) if call.args.undo else _cut_to_names(call)
        data = {**as_object(own.data), **data}
        # Someone who uses only the other hosts need not read that Claude Code has nothing.
        texts += [own.text] * bool(not others or data.get("skills") or data.get("restored"))
    return Result("\n\n".join(texts), data)


def _cut_to_names(call: Call) -> Result:
    listing = listing_of(library_as_routed(call))
    windows = {window: {**vars(listing.cost(window)), "savesChars": saving(listing, window)} for window in WINDOWS}
    path, costs = listing.settings.user_file, _costs(listing, windows)
    data: dict[str, Any] = {"skills": len(listing.skills), "windows": windows, "file": path, "applied": False}
    if not any(row["savesChars"] for row in windows.values()):
        return Result(f"{costs}\nThere is nothing to save: {_why_no_saving(call, listing)}", data)
    plan = "\n".join([costs, _TRADE, *_warnings(call, listing)])
    change = f'"{FRACTION}": {NAMES_ONLY} in {path}'
    shown = [] if call.console.can_ask and not call.args.yes else [plan]
    if not (call.args.yes or call.console.confirm(plan, f"Set {change}?")):
        return Result("\n".join([*shown, f"Nothing was changed. `{call.program} slim --yes` sets {change}."]), data)
    with call.context.lock("slim"):
        Slimmed(call.context).apply(path)
    done = f"Set {change}. It holds from the next session; `{call.program} slim --undo` takes it back."
    return Result("\n".join([*shown, done]), {**data, "applied": True})


def _undo(call: Call) -> Result:
    path = ClaudeSettings(call.context.environment).user_file
    with call.context.lock("slim"):
        slimmed = Slimmed(call.context)
        if path not in slimmed.files:
            return Result(f"Nothing to undo: `slim` has not changed {path}.", {"file": path, "restored": False})
        is_restored = slimmed.undo(path)
    text = f"Restored {path}." if is_restored else f'"{FRACTION}" in {path} has been changed since, and stays as it is.'
    return Result(text, {"file": path, "restored": is_restored})


_HOST = Argument("--host", choices=[host.name for host in (CLAUDE, *_OTHERS)], help="only this host's listing")
_ARGUMENTS = [flag("--yes", "cut it without asking", "-y"), flag("--undo", "restore your settings"), _HOST, CWD]
ACTIONS = {"": Action(_slim, arguments=_ARGUMENTS, any_config=True, changes=True)}
