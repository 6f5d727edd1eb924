"""What `slim` does to the real Claude Code's requests."""

import json
import re

from support.claude import Claude
from support.library import TIDE_PROMPT, TIDES, add_many
from support.namespace import in_loopback_namespace


def descriptions(claude):
    """The skills that the last run's listing describes."""
    listing = claude.told()[0].partition("available for use with the Skill tool")[2].strip(":\n").partition("\n\n")[0]
    return set(re.findall(r"^- ([\w:-]+): .", listing, re.M))


@in_loopback_namespace
def test_requests_shrink_and_a_skill_is_still_hinted_found_and_loaded(box):
    claude = Claude(box)
    box.config(mode="local")
    add_many(box, 149)
    box.add_skill(*TIDES, "Use the almanac.")
    claude.ask("hello", inline=False)
    without_singular, described = len(json.dumps(claude.requests[0])), descriptions(claude)
    built_in = {name for name in described if not (box.skills / name).exists()}
    estimated = box.json("slim", "--yes")["windows"]["1M"]["savesChars"]

    claude.ask("hello", inline=False)
    saved = without_singular - len(json.dumps(claude.requests[0]))
    assert saved >= 20_000 and abs(estimated - saved) < 0.1 * saved
    assert descriptions(claude) == built_in - {"init", "security-review"} != set()

    search = {"tool": "mcp__plugin_singular_skills__skills__list", "input": {"search": "times of high water"}}
    replies = [search, {"tool": "Skill", "input": {"skill": "tide-table"}}]
    claude.ask(TIDE_PROMPT, "--allowedTools", search["tool"], replies=replies)
    first, searched, loaded = claude.told()
    assert '"tide-table" may fit' in first and first.count("call the MCP tool skills__list") == 1
    assert '"name": "tide-table"' in searched and "Use the almanac." in loaded

    box.env["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = "100000"
    claude.ask("hello")
    assert "warehouse-148" in descriptions(claude) and "call the MCP tool" not in claude.told()[0]
    del box.env["SLASH_COMMAND_TOOL_CHAR_BUDGET"]
    box.run("slim", "--undo")
    claude.ask("hello", inline=False)
    assert descriptions(claude) == described
