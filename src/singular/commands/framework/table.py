"""The table of commands. Each one's module, imported on demand, declares its actions and flags."""

from __future__ import annotations

from typing import NamedTuple


class Command(NamedTuple):
    name: str
    group: str
    summary: str
    module: str
    in_chat: bool = False  # Also answers as `/singular NAME`.
    aliases: tuple[str, ...] = ()


COMMANDS = (
    Command("status", "Daily", "show the mode, the library and anything wrong", "daily.status", in_chat=True),
    Command("help", "Daily", "show the commands, or one command's flags", "daily.help", in_chat=True),
    Command("mode", "Daily", "show or set the mode: off, local, suggest, auto", "daily.mode", in_chat=True),
    Command("route", "Daily", "show what the hook would add to a prompt, and why", "daily.route", in_chat=True),
    Command("stats", "Daily", "show which skills are hinted and used", "daily.stats", in_chat=True),
    Command("why", "Steering", "explain the last hint, or silence", "steering.why", in_chat=True),
    Command("mute", "Steering", "stop the hints for a skill", "steering.mute", in_chat=True),
    Command("unmute", "Steering", "let a muted skill be hinted again", "steering.unmute", in_chat=True),
    Command("rules", "Steering", "always name a skill for a phrase or a path", "steering.rules", in_chat=True),
    Command("find", "Third party", "search for third-party skills", "remote.find", in_chat=True),
    Command("load", "Third party", "use a third-party or library skill for this session", "remote.load", in_chat=True),
    Command("add", "Third party", "install or update skills, pinned and inspected", "remote.add.command", in_chat=True),
    Command("list", "Third party", "show the installed skills", "remote.listing", in_chat=True, aliases=("ls",)),
    Command("remove", "Third party", "remove skills that `add` installed", "remote.remove", in_chat=True),
    Command("sources", "Teams, offline", "register private repositories, indexes and packs", "remote.sources"),
    Command("sync", "Teams, offline", "restore the skills in a lock", "remote.sync"),
    Command("verify", "Teams, offline", "check installed skills against their hashes", "remote.verify", in_chat=True),
    Command("outdated", "Teams, offline", "show what changed upstream", "remote.outdated"),
    Command("pack", "Teams, offline", "write skills to one file, for a machine with no network", "remote.pack"),
    Command("skills", "Library", "list, read and reindex skills", "library.skills"),
    Command("folders", "Library", "register library folders", "library.folders"),
    Command("formats", "Library", "say which files count as skills", "library.formats"),
    Command("security", "Library", "manage the blacklist and the code audit", "library.security"),
    Command("version-policy", "Library", "prefer one version of a bundle", "library.version_policy"),
    Command("config", "Library", "show, change or import settings", "library.config"),
    Command("serve", "Library", "run the MCP server on standard input and output", "library.serve"),
    Command("tools", "Library", "describe the MCP tools", "library.tools"),
    Command("lint", "Authors", "check skills for mistakes", "authors.lint"),
    Command("eval", "Authors", "score routing on labelled prompts, or on your history", "authors.evaluate"),
    Command("install", "Set-up", "install the Claude Code plugin, or wire up another host", "setup.install"),
    Command("slim", "Set-up", "cut the skill listing that every request carries", "setup.slim", in_chat=True),
    Command("update", "Set-up", "update the installed Singular", "setup.update", aliases=("upgrade",)),
    Command("uninstall", "Set-up", "undo `install`", "setup.uninstall"),
    Command("doctor", "Set-up", "test the installation, and say how to fix it", "setup.doctor"),
)
# What a bare `help` shows, in this order.
EVERYDAY = ("status", "why", "mute", "rules", "slim", "stats", "find", "load", "add", "list", "install", "doctor")
