"""The switches and folders of each host's own skills, beyond what tests/clients compares with the real listing."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from singular.hosts import routing_host
from support.library import KILN, TIDE_PROMPT, TIDES
from support.sandbox import write
from support.server import Server
from support.skill_zoo import routed_skills

COMMENTED = '\ufeff{\r\n  // mine\r\n  "skills": {"disabled": ["Tide-Table",],}, /* "x" */\r\n}'


@pytest.fixture
def shared(box):
    box.add_skill(*KILN, root=box.home / ".agents" / "skills")
    return box.add_skill(*TIDES, root=box.home / ".agents" / "skills")


@pytest.mark.parametrize(
    ("host", "path", "content"),
    [
        ("gemini", "home/.gemini/settings.json", COMMENTED),
        ("gemini", "project/.gemini/settings.json", COMMENTED),
        ("qwen", "home/.qwen/settings.json", COMMENTED),
        (
            "qwen",
            "home/.qwen/settings.json",
            {"skills": {"defaultDisabled": [TIDES[0], KILN[0]], "enabled": [KILN[0]]}},
        ),
        ("copilot", "home/.copilot/settings.json", {"disabledSkills": ["tide-table"]}),
        ("opencode", "project/opencode.jsonc", '{"permission": {"skill": {"*": "deny", "kiln*": "ask",},},}'),
        ("pi", "home/.pi/agent/settings.json", {"skills": ["-~/.agents/skills/tide-table"]}),
    ],
)
def test_a_skill_that_the_host_switched_off_is_not_routed_there(box, shared, host, path, content):
    write(box.root / path, content)
    assert list(routed_skills(box, host)) == [KILN[0]] and len(routed_skills(box, "codex")) == 2


@pytest.mark.parametrize(
    ("host", "path", "content"),
    [
        ("gemini", ".gemini/settings.json", {"skills": {"enabled": False}}),
        ("qwen", ".qwen/settings.json", {"skills": {"disabledLevels": ["user"]}}),
        ("opencode", ".config/opencode/opencode.json", {"tools": {"skill": False}}),
        ("opencode", ".config/opencode/opencode.json", {"permission": "deny"}),
    ],
)
def test_a_host_with_skills_off_gets_no_hint(box, shared, host, path, content):
    write(box.home / path, content)
    assert not routed_skills(box, host)


@pytest.mark.parametrize(
    ("host", "path", "content"),
    [
        ("qwen", ".qwen/settings.json", {"skills": {"directories": ["~/more"]}}),
        ("copilot", ".copilot/settings.json", {"skillDirectories": ["~/more"]}),
        ("opencode", ".config/opencode/opencode.json", {"skills": {"paths": ["~/more"]}}),
        ("pi", ".pi/agent/settings.json", {"skills": ["../../more"]}),
        ("hermes", ".hermes/config.yaml", "\ufeffa: 1\r\nskills:\r\n# team\r\n  external_dirs:\r\n  - ~/more\r\nb: 2"),
        ("hermes", ".hermes/config.yaml", {"skills": {"external_dirs": "../more"}}),
    ],
)
def test_the_folders_in_a_hosts_settings_count(box, host, path, content):
    box.add_skill(*TIDES, root=box.home / "more")
    write(box.home / path, content)
    assert list(routed_skills(box, host)) == [TIDES[0]]


@pytest.mark.parametrize("odd", [7, None, "a\0b", [7, {}, "\0"], {"disabled": 7, "paths": {"a": 1}, "skill": [1]}])
def test_settings_of_the_wrong_type_are_passed_over(box, shared, odd):
    keys = "skills permission tools mcp context disabledSkills skillDirectories installedPlugins extraKnownMarketplaces"
    files = ".gemini/settings.json .qwen/settings.json .copilot/settings.json .config/opencode/opencode.json"
    for path in (*files.split(), ".pi/agent/settings.json", ".hermes/config.yaml"):
        write(box.home / path, dict.fromkeys(keys.split(), odd))
    box.add_skill(*TIDES, root=box.home / ".hermes" / "skills")
    for host in ("gemini", "qwen", "copilot", "opencode", "pi", "hermes"):
        assert TIDES[0] in routed_skills(box, host)


def test_opencode_leaves_claude_codes_skills_out_when_told_to(box):
    box.add_skill(*TIDES)
    assert routed_skills(box, "opencode") and not routed_skills(box, "opencode", OPENCODE_DISABLE_CLAUDE_CODE="1")


def test_hermes_follows_each_edit_of_its_config(box):
    box.add_skill(*TIDES, root=box.home / ".hermes" / "skills")
    for disabled in ("other-name", TIDES[0], "other-name"):
        config = write(box.home / ".hermes" / "config.yaml", f"skills:\n  platform_disabled: {{cli: [{disabled}]}}\n")
        os.utime(config, (1, 1 + len(set(disabled))))  # Old enough to be cached.
        assert [TIDES[0] in routed_skills(box, "hermes") for _ in range(2)] == [disabled != TIDES[0]] * 2


def test_hermes_uses_its_active_profile(box):
    write(box.home / ".hermes" / "active_profile", "work\n")
    profile = box.home / ".hermes" / "profiles" / "work"
    box.add_skill(*TIDES, root=profile / "skills")
    box.run("install", "--hermes")
    assert routed_skills(box, "hermes") and f'HERMES_HOME: "{profile}"' in (profile / "config.yaml").read_text()


def test_gemini_gets_a_library_skill_only_from_a_file_that_it_reads(box):
    for skill, folder in ((TIDES, box.root / "outside"), (KILN, box.project / "vendor" / "skills")):
        box.add_skill(*skill, root=folder)
        box.run("folders", "add", folder)
    assert list(routed_skills(box, "gemini")) == [KILN[0]]
    write(box.project / ".gitignore", "# built\n*.log\n/vendor/\n")
    write(box.home / ".gemini" / "settings.json", {"context": {"includeDirectories": ["../outside"]}})
    assert list(routed_skills(box, "gemini")) == [TIDES[0]]


def test_opencode_gets_no_library_skill_that_it_can_reach_in_no_way(box):
    box.add_skill(*TIDES, root=box.root / "outside")
    box.run("folders", "add", box.root / "outside")
    write(box.home / ".config" / "opencode" / "opencode.json", {"permission": {"external_directory": "deny"}})
    assert not routed_skills(box, "opencode")
    box.run("install", "--opencode")
    assert routed_skills(box, "opencode")


def test_a_name_that_the_host_respells_is_hinted_and_counted_as_one(box):
    write(box.home / ".gemini/skills/tides/SKILL.md", f"---\nname: sea:tide-table\ndescription: {TIDES[1]}\n---\n")
    event = {"session_id": "s", "prompt": TIDE_PROMPT, "tool_input": {"name": "sea-tide-table"}}
    replies = [
        box.run("hook", hook, "--host", "gemini", stdin=json.dumps(event)).stdout for hook in ("prompt", "skill")
    ]
    assert 'with name \\"sea-tide-table\\"' in replies[0]
    assert [(row["name"], row["usedAfterHint"]) for row in box.json("stats")["skills"]] == [("sea:tide-table", 1)]


@pytest.mark.parametrize(
    ("host", "hook", "fields"), [("gemini", "session", {"source": "clear"}), ("pi", "compact", {})]
)
def test_a_skill_is_named_again_once_the_model_has_lost_the_hint(box, shared, host, hook, fields):
    def is_hinted():
        event = json.dumps(
            {
                "session_id": "s",
                "prompt": f"<hook_context>{KILN[1]}</hook_context>\n\n" * (host == "gemini") + TIDE_PROMPT,
            }
        )
        reply = box.run("hook", "prompt", "--host", host, stdin=event).stdout
        assert KILN[0] not in reply
        return TIDES[0] in reply

    assert is_hinted() and not is_hinted()
    box.run("hook", hook, "--host", host, stdin=json.dumps({"session_id": "s", **fields}))
    assert is_hinted()


def test_hermes_gets_a_hint_again_after_a_retry_and_none_for_its_own_prompts(box):
    def reply(prompt, *history):
        extra = {"user_message": prompt, "conversation_history": [{"api_content": text} for text in history]}
        return box.run(
            "hook", "prompt", "--host", "hermes", stdin=json.dumps({"session_id": "s", "extra": extra})
        ).stdout

    box.add_skill(*TIDES, root=box.home / ".hermes" / "skills")
    assert not reply(f"Review the conversation above and update the skill library. {TIDE_PROMPT}")
    hint = reply(TIDE_PROMPT)
    assert hint and not reply(TIDE_PROMPT, hint) and reply(TIDE_PROMPT, "hello") == hint


@pytest.mark.parametrize(
    ("host", "start"),
    [
        ("hermes", '[IMPORTANT: The user has invoked the "tide-table" skill, indicating'),
        ("copilot", 'The user explicitly invoked the "/tide-table" skill.'),
    ],
)
def test_a_typed_skill_that_arrives_as_its_text_is_a_use_and_gets_no_hint(box, shared, host, start):
    box.add_skill(*TIDES, root=box.home / ".hermes" / "skills")
    event = json.dumps({"session_id": "s", **routing_host(host).prompt_event(f"{start} {TIDE_PROMPT}")})
    assert not box.run("hook", "prompt", "--host", host, stdin=event).stdout
    assert box.json("stats")["skills"][0]["usedWithoutHint"] == 1


def test_of_several_hooks_that_run_at_once_for_one_prompt_only_one_answers(bare):
    bare.add_skill(*TIDES, root=bare.home / ".agents" / "skills")
    event = json.dumps({"session_id": "s", "timestamp": "t", "prompt": TIDE_PROMPT})
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda _: bare.run("hook", "prompt", "--host", "qwen", stdin=event).stdout, range(4))
    assert len(list(filter(None, replies))) == 1


def test_the_server_offers_the_named_hosts_skills_and_those_that_add_installs(box):
    box.add_skill(*TIDES, root=box.home / ".hermes" / "skills")
    box.add_skill(*KILN)
    server = Server(box, env={"SINGULAR_HOST": "hermes"})
    assert all(name in server.text("list") for name, _ in (TIDES, KILN))
    assert TIDES[0] not in Server(box).text("list")
