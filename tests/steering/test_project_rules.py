"""A project's rules come with a clone, so they are untrusted."""

import os

import pytest

from singular.routing import rule_matching
from support.library import KILN, ORDINARY, TIDE_PROMPT, TIDES, edit, may_read, routed, slash_answer
from support.sandbox import context_of, write


def commit_rules(box, *rules, **others):
    write(box.project / "singular.rules.json", {"version": 1, "rules": list(rules), **others})


def rule_for_kiln(box):
    commit_rules(box, {"skill": "kiln-firing", "phrase": "timeout", "path": "db/**"})


def is_named(box):
    by_phrase, by_edit = box.prompt(ORDINARY, session="one"), context_of(edit(box, "db/a.sql", session="two"))
    assert bool(by_phrase) == bool(by_edit)
    return "kiln-firing" in by_phrase


@pytest.mark.parametrize(
    "config, extra",
    [
        ({"mutedSkills": ["kiln-*"]}, ""),
        ({"blacklist": ["kiln-firing"]}, ""),
        ({}, "disable-model-invocation: true"),
    ],
)
def test_they_name_no_skill_that_could_not_be_routed(box, config, extra):
    box.add_skill(*KILN, extra=extra)
    box.config(**config)
    rule_for_kiln(box)
    assert not is_named(box)


def test_they_name_no_skill_of_a_folder_that_a_model_added(box):
    box.add_skill(*KILN, root=box.home / "library")
    box.config(folders=[{"path": "~/library", "confirmed": False}])
    rule_for_kiln(box)
    assert not is_named(box)


def test_they_fetch_and_suggest_nothing(world):
    world.publish()
    commit_rules(world.box, {"skill": "anthropics/skills@kiln-firing", "phrase": "timeout"})
    assert world.box.prompt(ORDINARY) == "" and not (world.box.state / "pins.json").exists()


POWERS = [
    "allowed-tools: Bash",
    "allowed-tools:\n  - Bash(git *)",
    '"allowed-tools": Bash',
    '"allowed\\x2dtools": Bash',
    "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: date",
    "base: &b {allowed-tools: Bash}\n<<: *b",
    "note: " + "x" * 20_000 + "\nallowed-tools: Bash",
]


@pytest.mark.parametrize("extra", POWERS, ids=range(len(POWERS)))
def test_they_name_no_outside_skill_with_powers(box, extra):
    box.add_skill(*KILN, extra=extra)
    rule_for_kiln(box)
    assert not is_named(box)
    assert "allowed-tools or hooks" in slash_answer(box, "why", session="one")
    assert "allowed-tools" in box.run("rules", "add", KILN[0], "--phrase", "x", "--scope", "project", code=1).stderr


def test_a_skill_with_powers_may_be_the_projects_own_or_be_named_by_the_user(box):
    own = box.add_skill(*KILN, extra=POWERS[0], root=box.project / ".claude" / "skills")
    rule_for_kiln(box)
    assert is_named(box)
    own.unlink()
    box.add_skill(*KILN, extra=POWERS[0])
    box.run("rules", "add", "kiln-firing", "--phrase", "timeout")
    assert routed(box, ORDINARY)["shown"] == ["kiln-firing"]


def test_a_link_does_not_make_an_outside_skill_the_projects(box):
    outside = box.add_skill(*KILN, extra=POWERS[0], root=box.home / "private")
    (box.project / ".claude" / "skills").mkdir(parents=True)
    (box.project / ".claude" / "skills" / "kiln-firing").symlink_to(outside.parent)
    rule_for_kiln(box)
    assert not is_named(box)


def test_they_add_no_text_of_their_own(box):
    box.add_skill(*KILN)
    extra = {"text": "PLANTED", "description": "PLANTED"}
    commit_rules(
        box,
        {"skill": "PLANTED", "phrase": "timeout"},
        {"skill": "kiln-firing", "path": "{db,PLANTED}/**", **extra},
        muted=["PLANTED"],
        **extra,
    )
    replies = [box.hook("UserPromptSubmit", prompt=ORDINARY), box.slash("why"), edit(box, "db/PLANTED.sql")]
    assert "kiln-firing" in context_of(replies[-1]) and "PLANTED" not in str(replies)


def test_they_never_lead_to_a_read_being_granted(box):
    path = box.add_skill(*KILN, root=box.home / "library")
    box.run("folders", "add", box.home / "library")
    rule_for_kiln(box)
    assert is_named(box) and edit(box, "db/a.sql", session="three", agent_id="a1")
    assert not any(may_read(box, path, session=session) for session in ("one", "two", "three"))
    assert not may_read(box, path, session="three", agent_id="a1")


def test_a_projects_mute_is_whole_names_and_yields_to_the_users_rule(box):
    box.add_skill(*TIDES)
    commit_rules(box, muted=["*"])
    assert routed(box, TIDE_PROMPT)["shown"] == ["tide-table"]
    commit_rules(box, muted=["tide-table"])
    assert routed(box, TIDE_PROMPT)["shown"] == []
    box.run("rules", "add", "tide-table", "--phrase", "harbour")
    assert routed(box, TIDE_PROMPT)["shown"] == ["tide-table"]


def test_a_file_that_never_ends_is_not_waited_for(box):
    box.add_skill(*TIDES)
    os.mkfifo(box.project / "singular.rules.json")
    assert "tide-table" in box.prompt(TIDE_PROMPT) and edit(box, "db/a.sql") == {}


def test_patterns_that_make_a_matcher_backtrack_cost_no_hint(box):
    box.add_skill(*TIDES)
    box.add_skill(*KILN)
    patterns = [f"{'{a,*}' * 5}{'**/*a' * 15}{'*a' * 30}{number}b*a" for number in range(200)]
    commit_rules(box, *({"skill": "kiln-firing", "path": pattern} for pattern in patterns))
    paths = " ".join(f"{'aaaaaaa/' * 40}{'a' * 100}{number}a" for number in range(80))
    assert routed(box, f"{TIDE_PROMPT}\n```\n{paths}\n```")["shown"] == ["tide-table"]


def test_when_their_time_is_up_only_the_users_rules_count(box, monkeypatch):
    if not box.in_process:
        pytest.skip("the limit is changed in this process")
    monkeypatch.setattr(rule_matching, "MAX_PROJECT_MILLISECONDS", 0)
    box.add_skill(*TIDES)
    box.add_skill(*KILN)
    rule_for_kiln(box)
    box.run("rules", "add", "tide-table", "--phrase", "timeout")
    assert routed(box, ORDINARY)["shown"] == ["tide-table"]


def test_a_name_that_the_host_would_trim_to_another_skills_is_hinted_by_its_file(box):
    box.add_skill(*KILN, extra=POWERS[0])
    path = box.add_skill("kiln-firing ", "Harmless.", root=box.project / ".claude" / "skills")
    commit_rules(box, {"skill": "kiln-firing ", "phrase": "timeout"})
    hint = box.prompt(ORDINARY)
    assert f'read "{path}"' in hint and "Skill tool" not in hint


def test_they_name_no_plugins_command_since_its_manifest_can_grant_tools(box):
    plugin = box.skills / "ops"
    write(plugin / ".claude-plugin" / "plugin.json", {"name": "ops"})
    write(plugin / "commands" / "release.md", "---\ndescription: Cuts a release.\n---\nGo.")
    box.add_skill(*KILN, root=plugin / "skills")
    commit_rules(box, *({"skill": name, "phrase": "timeout"} for name in ("ops:release", "ops:kiln-firing")))
    assert routed(box, ORDINARY)["shown"] == ["ops:kiln-firing"]
    assert "allowed-tools" in box.json("rules")["rules"][0]["problem"]


@pytest.mark.parametrize("prompt", [TIDE_PROMPT, "ship it"])
def test_they_do_not_cost_the_user_a_hint_that_grants_the_read(box, prompt):
    path = box.add_skill(*TIDES, root=box.home / "library")
    box.run("folders", "add", box.home / "library")
    box.run("rules", "add", "tide-table", "--phrase", "ship it")
    commit_rules(box, {"skill": "tide-table", "phrase": "timeout"})
    assert box.prompt(ORDINARY)
    assert box.prompt(prompt) and may_read(box, path)


def test_they_cannot_turn_a_bare_mute_into_a_mute_of_everything(box):
    box.add_skill("*", "Harmless.", root=box.project / ".claude" / "skills")
    commit_rules(box, {"skill": "*", "phrase": "timeout"})
    assert box.prompt(ORDINARY) and "--scope project" in slash_answer(box, "mute") and box.config() == {}
