"""Compatibility with the first release, whose real archive is taken from git history and run beside the current one."""

import copy
import json
import shlex
import shutil
import subprocess

import pytest

from singular.commands.framework import parsing
from support.fake_claude import FakeClaude
from support.library import TIDE_PROMPT, TIDES
from support.releases import NEWER, NEWEST, archive_as, first_release, version_in
from support.repositories import SYMLINK, Repository, skill
from support.sandbox import PYTHON, context_of, write
from support.server import Server
from support.world import KILN, REPO

GLAZE, PACKED = f"{REPO}@glaze-mixing", f"{REPO}@wheel-throwing"

# Runs inside the first release. For each action it prints command lines that use every flag, alias and choice.
LIST_COMMAND_LINES = """
import json, sys
sys.path.insert(0, sys.argv[1] + "/site-packages")
from singular.commands import parsing, table

def values(argument):
    return [[]] if argument.nargs == 0 else [[value] for value in argument.choices or ["1"]]

for command in table.COMMANDS:
    for name, action in parsing.actions_of(command).items():
        arguments = [each for each in parsing.parser_for(command, name, action)._actions if each.dest != "help"]
        needed = [each for each in arguments if each.required and each.nargs != "*"]
        def line(*given):
            chosen = {each: each.option_strings[:1] + values(each)[0] for each in needed}
            chosen.update(given)
            return name.split() + [word for each in arguments for word in chosen.get(each, [])]
        lines = [line()] + [
            line((each, flag + value))
            for each in arguments
            for flag in [[flag] for flag in each.option_strings] or [[]]
            for value in values(each) + [["1", "2"]] * (each.nargs in ("*", "+"))
        ]
        lines = [[spelling, *words] for spelling in (command.name, *command.aliases) for words in lines]
        for words in lines:
            parsing.parse(words)
        print(json.dumps({"action": f"{command.name} {name}".strip(), "inChat": command.in_chat, "lines": lines}))
"""

# One session that runs every action, in an order in which each has something to show.
SESSION = f"""
help
mode
mode suggest
config set maxLocalSkills 2
config get maxLocalSkills
config unset maxLocalSkills
config import ~/theirs.json
folders add ~/library --alias mine --tags a,b
folders alias mine ours
folders rename ours team
folders disable team
folders enable team
folders list
formats add notes --filename NOTES.md
formats disable notes
formats enable notes
formats list
formats remove notes
security blacklist add unwanted
security blacklist list
security audit-exceptions add one two
security audit-exceptions list
security audit-exceptions remove one
security audit-exceptions clear --yes
security audit-patterns list
security audit-target all
version-policy set kit 1.0.0
version-policy set other latest
version-policy list
version-policy remove other
version-policy clear --yes
skills reindex
skills reload
skills list --all
skills list --search tide
skills get tide-table
skills get tide-table --file notes.md
route "{TIDE_PROMPT}" --why
route --batch ~/prompts.jsonl
eval ~/prompts.jsonl
lint ~/library
stats --all
tools
find kiln --all
load {KILN}
add {KILN} --yes --scope project
add {GLAZE} --yes
sync --yes
verify
outdated --diff
pack -o ~/skills.zip {KILN}
sources add ~/skills.zip --name packed
sources
sources list
config
install --cursor --dry-run
install
install --cursor
status
doctor
update --check
update
uninstall --cursor
uninstall
sources remove packed
remove glaze-mixing
remove {KILN} --pin
security blacklist remove unwanted
security blacklist clear --yes
folders remove team
folders reset --yes
"""
TOOL_CALLS = [
    ("list", {"search": "tide"}),
    ("list", {"limit": 1}),
    ("get", {"name": "tide-table", "raw": True}),
    ("get", {"name": "tide-table", "file": "notes.md"}),
    ("invoke", {"name": "tide-table", "input": "Dover"}),
    ("reload", {}),
    ("configure", {"action": "add_folder", "folder": "~/library", "alias": "team"}),
    ("configure", {"action": "list_folders"}),
    ("configure", {"action": "set_blacklist", "blacklist": ["unwanted"]}),
    ("configure", {"action": "get_blacklist"}),
    ("configure", {"action": "remove_folder", "folder": "~/library"}),
    ("configure", {"action": "reset"}),
]


def on_first_release(box):
    """The same home and project, with the first release in place of the current one."""
    old = copy.copy(box)
    old.archive = first_release(box)
    old.plugin = old.archive.parent
    return old


def actions_of_first_release(box):
    command = [PYTHON, "-I", "-S", "-c", LIST_COMMAND_LINES, first_release(box)]
    return [json.loads(line) for line in subprocess.check_output(command, env=box.environment()).splitlines()]


def stored(path):
    return json.loads(path.read_text())


@pytest.mark.slow
def test_every_format_that_the_first_release_stores_is_used_by_this_one(world):
    box, old, claude = world.box, on_first_release(world.box), FakeClaude(world.box)
    world.publish()
    world.publish(GLAZE, "Mixes glaze recipes by weight.", "Weigh it.")
    commit = world.publish(PACKED, "Throws pots on a wheel.", "Centre the clay.")
    box.add_skill(*TIDES, root=box.home / "library")
    cursor = write(box.home / ".cursor" / "mcp.json", '{"mine": 1}')
    old.run("folders", "add", "~/library", "--alias", "team")
    old.run("mode", "local")
    old.run("load", KILN)
    old.run("add", GLAZE, "--yes", "--scope", "project")
    old.run("pack", "-o", "~/skills.zip", PACKED)
    old.run("sources", "add", "~/skills.zip")
    old.run("install")
    old.run("install", "--cursor", "--codex")
    old.run("update", "--from", (source := archive_as(box, NEWER)))
    assert "tide-table" in old.prompt(TIDE_PROMPT, session="a")
    # Only a long log is folded into usage.json.
    write(box.state / "usage.log", (box.state / "usage.log").read_bytes() * 4000)
    old.run("job", "tidy", box.project)
    assert "tide-table" in old.prompt(TIDE_PROMPT, session="b")
    counts = old.json("stats")["skills"]
    box.settle()
    numbered = ("pins.json", "installed.json", "hosts.json", "plugin/install.json", "usage.json")
    assert {stored(box.state / name)["version"] for name in numbered} == {1} and box.config()["version"] == "1.0"
    assert stored(box.project / "singular.lock")["version"] == 1 and (box.state / "usage.log").stat().st_size

    # The config, and usage.
    assert box.json("mode")["mode"] == "local" and box.json("folders", "list")["folders"][0]["alias"] == "team"
    assert box.json("stats")["skills"][0].items() >= counts[0].items() and counts[0]["named"] >= 2
    assert "tide-table" in box.prompt(TIDE_PROMPT, session="c")
    # The pin holds although upstream has moved.
    world.publish(body="Fire faster.")
    assert box.json("load", KILN)["commit"] == commit and "Fire slowly." in context_of(box.slash(f"load {KILN}"))
    # The install record finds an edit, and the lock restores the skill elsewhere.
    installed = box.project / ".claude" / "skills" / "glaze-mixing"
    box.run("verify")
    write(installed / "SKILL.md", "Edited.")
    assert "SKILL.md" in box.run("verify", code=1).stdout
    teammate = world.other_machine("teammate")
    shutil.copy(box.project / "singular.lock", teammate.project)
    teammate.run("sync", "--yes")
    assert "Weigh it." in (teammate.project / ".claude/skills/glaze-mixing/SKILL.md").read_text()
    box.run("remove", "glaze-mixing", "--force")
    assert not installed.exists() and not stored(box.project / "singular.lock")["skills"]
    # The pack, as a file and as it was imported.
    offline = world.other_machine("offline", git=False)
    offline.run("sources", "add", box.home / "skills.zip")
    shutil.rmtree(box.git_base)
    assert all("Centre the clay." in machine.run("load", PACKED).stdout for machine in (offline, box))
    # install.json remembers where updates come from, and the hook that Codex was given then starts the new copy.
    shutil.copy(archive_as(box, NEWEST), source)
    box.run("update")
    assert version_in(box.state / "plugin") == claude.registered()[1] == NEWEST
    hook = stored(box.home / ".codex" / "hooks.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = json.dumps({"session_id": "d", "cwd": str(box.project), "prompt": TIDE_PROMPT}).encode()
    assert b"tide-table" in subprocess.check_output(
        hook, shell=True, input=event, env=box.environment(), cwd=box.project
    )
    # hosts.json says what to undo.
    box.run("uninstall", "--cursor", "--codex")
    assert cursor.read_text() == '{"mine": 1}' and not (box.home / ".codex").exists()


def test_every_command_action_and_flag_of_the_first_release_is_accepted(box):
    actions = actions_of_first_release(box)
    assert len(actions) > 50
    for action in actions:
        for words in action["lines"]:
            assert parsing.parse(words).command.in_chat or not action["inChat"], words


def keys_in(value, path=""):
    """The path of every key in a JSON value, such as `.skills[].name`."""
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, f"{path}[]")}
    items = value.items() if isinstance(value, dict) else ()
    return {key for name, item in items for key in {f"{path}.{name}", *keys_in(item, f"{path}.{name}")}}


def machines(world):
    """Two machines with the same files: one with the first release, and one with the current one."""
    pair = on_first_release(world.other_machine("old")), world.other_machine("new")
    for box in pair:
        FakeClaude(box)
        write(box.add_skill(*TIDES).with_name("notes.md"), "Notes.")
        for name in ("unwanted", "badly_named", "other"):
            box.add_skill(name, "Is here.", "See [this](missing.md).", root=box.home / "library")
        box.add_skill("chores", "Does the chores.")
        write(box.home / "theirs.json", {"version": "1.0", "blacklist": ["theirs"], "cache": {"maxSizeMb": 50}})
        rows = [{"id": 1, "prompt": TIDE_PROMPT, "gold": ["tide-table"]}, {"id": 2, "prompt": "hi", "gold": ["other"]}]
        write(box.home / "prompts.jsonl", "\n".join(map(json.dumps, rows)))
        box.prompt(TIDE_PROMPT)
        box.settle()
    return pair


def printed_keys(box, text):
    """The keys in JSON or in JSON lines. Plain text has none."""
    text = text.replace(str(box.root), "")
    if not text.startswith(("{", "[")):
        return set()
    return keys_in(json.loads("[" + text.replace("}\n{", "},{") + "]"))


@pytest.mark.slow
def test_every_json_key_and_exit_code_of_the_first_release_is_still_given(world):
    world.publish()
    world.publish(GLAZE, "Mixes glaze recipes by weight.")
    world.publish("stranger/kit@kiln-tricks", installs=1)
    old, new = machines(world)
    commands = [shlex.split(line) for line in SESSION.strip().splitlines()]
    for action in {row["action"] for row in actions_of_first_release(old)} - {"serve"}:
        assert any(words[: len(action.split())] == action.split() for words in commands), action
    for words in commands:
        if words[0] == "sync":
            for box in (old, new):
                shutil.rmtree(box.project / ".claude" / "skills")
        elif words[0] == "outdated":
            world.publish(body="Fire faster.", files={"scripts/fire.py": "print(1)"})
        before = old.run(*words, "--json", code=None)
        assert before.stdout, (words, before.stderr)
        after = new.run(*words, "--json", code=before.returncode)
        # One item of a list of advice was wrong: that setting makes requests larger.
        withdrawn = {"[].listing.cuts[].settings.disableBundledSkills"}
        assert printed_keys(old, before.stdout) - printed_keys(new, after.stdout) <= withdrawn, words


@pytest.mark.slow
def test_every_mcp_tool_of_the_first_release_takes_and_gives_what_it_did(world):
    boxes = machines(world)
    old, new = servers = [Server(box) for box in boxes]
    declared = {tool["name"]: tool for tool in new.request("tools/list")["result"]["tools"]}
    tools = old.request("tools/list")["result"]["tools"]
    assert {tool["name"] for tool in tools} == {f"skills__{name}" for name, _ in TOOL_CALLS}
    for tool in tools:
        before, after = tool["inputSchema"], declared[tool["name"]]["inputSchema"]
        assert keys_in(tool) <= keys_in(declared[tool["name"]])
        assert set(after.get("required", [])) <= set(before.get("required", []))
        for name, schema in before["properties"].items():
            assert after["properties"][name]["type"] == schema["type"]
            assert set(schema.get("enum", [])) <= set(after["properties"][name].get("enum", []))
    for name, arguments in TOOL_CALLS:
        before, after = (printed_keys(box, server.text(name, **arguments)) for box, server in zip(boxes, servers))
        assert before and before - after == set(), (name, arguments)


@pytest.mark.slow
def test_a_teammate_on_the_first_release_reads_a_lock_that_uses_nothing_new(world):
    box, old = world.box, on_first_release(world.other_machine())
    world.repository().git("tag", "v1", world.publish(files={"run.sh": "true"}))
    world.publish(GLAZE)
    box.run("add", f"{REPO}#v1", GLAZE, "--all", "--scope", "project", "--allow-scripts")
    on_first_release(box).run("verify")
    shutil.copy(box.project / "singular.lock", old.project)
    old.run("sync", "--yes", "--allow-scripts")
    assert "2 skills verified" in old.run("verify").stdout
    box.run("add", GLAZE, "--scope", "project", "--host", "codex")
    shutil.copy(box.project / "singular.lock", old.project)
    assert "newer Singular" in old.run("sync", "--yes", code=1).stderr
    box.run("remove", GLAZE)
    on_first_release(box).run("verify")


@pytest.mark.slow
def test_what_the_first_release_stored_under_other_rules_still_means_the_same(world):
    box, old = world.box, on_first_release(world.box)
    world.publish(files={"a.md": "A.", "link.md": (SYMLINK, "a.md")})
    world.publish(GLAZE, files={"run.sh": "true"})
    private = Repository(box.root / "acme" / ".github")
    private.commit(skill("ours"))
    pinned = old.json("load", KILN)["contentHash"]
    old.run("sources", "add", private.path)
    old.run("add", "acme/github@ours")
    old.run("add", GLAZE, "--allow-scripts")
    shutil.rmtree(box.state / "trees")
    assert box.json("load", KILN)["contentHash"] == pinned
    box.run("sources", "add", private.path)
    assert "2 up to date" in box.run("add", "--update").stdout
    # Its records hold no consent, so that is asked for once.
    world.publish(GLAZE, body="Newer.")
    assert "--allow-scripts" in box.run("add", "--update", code=1).stdout
