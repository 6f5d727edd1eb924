"""Each way of getting the plugin into the real Claude Code, and what the model is then sent."""

import json
import shutil

from singular import __version__
from support.claude import Claude
from support.namespace import in_loopback_namespace
from support.releases import NEWER, NEWEST, archive_as, git, publish
from support.sandbox import write

PROMPT = "db was down 47 min last night, need the blameless postmortem writeup"
SUBAGENT = {
    "description": "look",
    "prompt": "SUBTASK-7",
    "subagent_type": "general-purpose",
    "run_in_background": False,
}
URL = "https://example.invalid/singular.git"


def start(box):
    box.config(mode="local")
    box.add_skill("postmortem-writing", "Write a blameless postmortem after an outage, with timeline and actions")
    box.add_skill("kiln", "Fire and glaze stoneware pottery")
    write(box.project / "go.mod", "module example\n")
    return Claude(box)


def succeed(claude, *words):
    done = claude.cli(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def plugins(claude):
    listed = json.loads(succeed(claude, "plugin", "list", "--json"))
    return [(each["id"], each["version"]) for each in listed if each["id"].startswith("singular@")]


def servers(claude):
    started = claude.ask("hello", "--output-format", "stream-json", "--verbose", inline=False).stdout.splitlines()
    (listed,) = [event["mcp_servers"] for event in map(json.loads, started) if "mcp_servers" in event]
    return [server["name"] for server in listed if server["status"] == "connected"]


def our_lines(text):
    return "\n".join(line for line in text.splitlines() if "[singular]" in line)


def check_it_works(box, claude):
    claude.ask(PROMPT, "--allowedTools", "Agent", replies=[{"tool": "Agent", "input": SUBAGENT}], inline=False)
    (subagent,) = [text for text in claude.told() if "SUBTASK-7" in text and PROMPT not in text]
    assert "postmortem-writing" in our_lines(claude.told()[0])
    assert "Go" in our_lines(subagent)
    assert "mcp__plugin_singular_skills__skills__list" in json.dumps(claude.requests[0])
    assert "Mode: local" in claude.ask("/singular", inline=False).stdout
    assert not claude.requests
    assert box.json("doctor")["ok"]


def check_it_is_gone(box, claude):
    assert not plugins(claude) and "singular" not in succeed(claude, "plugin", "marketplace", "list")
    claude.ask(PROMPT, inline=False)
    assert "[singular]" not in claude.told()[0] and not (box.state / "plugin").exists()


@in_loopback_namespace
def test_singular_install_update_and_uninstall(box):
    claude = start(box)
    box.run("install")
    succeed(claude, "plugin", "validate", box.state / "plugin", "--strict")
    check_it_works(box, claude)
    box.run("update", "--from", archive_as(box, NEWER))
    assert plugins(claude) == [("singular@singular", NEWER)]
    assert f"Singular {NEWER}" in claude.ask("/singular status", inline=False).stdout
    succeed(claude, "plugin", "disable", "singular@singular")
    box.run("install")
    assert box.json("doctor")["ok"]
    box.run("uninstall", "--purge")
    check_it_is_gone(box, claude)
    assert not box.state.exists()


@in_loopback_namespace
def test_a_directory_marketplace(box):
    claude = start(box)
    repository = publish(box, box.archive)
    for folder in (repository, repository / "plugin"):
        succeed(claude, "plugin", "validate", folder, "--strict")
    succeed(claude, "plugin", "marketplace", "add", repository)
    succeed(claude, "plugin", "install", "singular@singular")
    check_it_works(box, claude)
    assert "ALREADY-INSTALLED" in box.run("install").stdout
    succeed(claude, "plugin", "disable", "singular@singular")
    box.run("install")
    assert box.json("doctor")["ok"] and not (box.state / "plugin").exists()
    publish(box, archive_as(box, NEWER))
    assert box.json("update", "--check")["updateAvailable"]
    box.run("update")
    assert plugins(claude) == [("singular@singular", NEWER)]
    shutil.rmtree(repository)
    box.run("doctor", code=1)
    box.run("install")
    assert plugins(claude) == [("singular@singular", __version__)] and box.json("doctor")["ok"]


@in_loopback_namespace
def test_a_git_marketplace(box):
    claude = start(box)
    repository = publish(box, box.archive)
    git(box, repository, "config", "--global", f"url.{repository.as_uri()}.insteadOf", URL)
    succeed(claude, "plugin", "marketplace", "add", URL)
    succeed(claude, "plugin", "install", "singular@singular")
    check_it_works(box, claude)
    box.run("install", "--cursor")
    publish(box, archive_as(box, NEWER))
    assert box.json("update") == {"current": __version__, "latest": NEWER, "updateAvailable": True}
    box.run("update")
    assert plugins(claude) == [("singular@singular", NEWER)]
    assert NEWER in (box.state / "plugin" / ".claude-plugin" / "plugin.json").read_text()
    box.run("update", "--from", archive_as(box, NEWEST))
    assert f"Singular {NEWEST}" in claude.ask("/singular status", inline=False).stdout
    box.run("uninstall", "--all")
    check_it_is_gone(box, claude)


@in_loopback_namespace
def test_project_scope_and_the_server_entry(box):
    claude = start(box)
    elsewhere = write(box.root / "elsewhere" / "file", "").parent
    box.run("install", "--scope", "project")
    claude.ask(PROMPT, inline=False)
    assert "postmortem-writing" in our_lines(claude.told()[0])
    claude.ask(PROMPT, inline=False, cwd=elsewhere)
    assert not our_lines(claude.told()[0])
    box.run("uninstall", "--scope", "project")
    check_it_is_gone(box, claude)
    box.run("install", "--claude")
    assert servers(claude) == ["singular"]
    box.run("install")
    assert servers(claude) == ["plugin:singular:skills"]
