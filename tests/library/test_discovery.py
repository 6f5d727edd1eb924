"""Which skills are found, under which names, and why the others are not."""

import os
import shutil

import pytest

from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES, listed, routed
from support.sandbox import skill_text, write


def causes(box, **options):
    return box.run("skills", "list", "--skipped", **options).stdout


def install_plugin(box, name, enabled=True, **entry):
    folder = box.claude / "plugins" / "cache" / "market" / name / "1.0.0"
    installs = {f"{name}@market": [{"scope": "user", "installPath": str(folder), **entry}]}
    write(box.claude / "plugins" / "installed_plugins.json", {"version": 2, "plugins": installs})
    write(box.claude / "settings.json", {"enabledPlugins": {f"{name}@market": enabled}})
    box.add_skill(*TIDES, root=folder / "skills")
    return folder


@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_bom_and_crlf_change_nothing(box, save):
    write(box.skills / TIDES[0] / "SKILL.md", save(skill_text(*TIDES)))
    write(box.skills / KILN[0] / "SKILL.md", save(skill_text(*KILN, extra="disable-model-invocation: true")))
    assert {name: skill["description"] for name, skill in listed(box).items()} == dict([TIDES])


def test_the_folder_names_a_host_skill_and_the_frontmatter_a_library_skill(box):
    for root in (box.skills, box.root / "library"):
        write(root / "Folder Name" / "SKILL.md", skill_text(*TIDES))
    box.config(folders=[str(box.root / "library")])
    assert set(listed(box)) == {"Folder Name", "tide-table"}


@pytest.mark.parametrize(
    "path, extra",
    [
        ("tide-table/skill.md", ""),
        ("ops/db/tide-table/SKILL.md", ""),
        ("kiln-firing/tide-table/SKILL.md", ""),
        ("tide-table/SKILL.md", "paths: ['*.csv']"),
    ],
)
def test_skills_that_the_skill_tool_may_not_know_are_hinted_by_file(box, path, extra):
    box.add_skill(*KILN)
    file = write(box.skills / path, skill_text(*TIDES, extra=extra))
    assert f'read "{file}"' in box.prompt(TIDE_PROMPT)
    assert 'call the Skill tool with skill "kiln-firing"' in box.prompt(KILN_PROMPT)


def test_lower_case_file_warns_and_loses_to_upper_case(box):
    write(box.skills / "kiln" / "skill.md", skill_text("kiln", "lower"))
    done = box.run("skills", "list", "--all")
    assert "may miss" in done.stdout + done.stderr
    write(box.skills / "kiln" / "SKILL.md", skill_text("kiln", "upper"))
    assert listed(box)["kiln"]["description"] == "upper"


def test_links_count_once_and_bad_ones_are_named(box):
    real = box.home / "dotfiles" / "skills"
    real.mkdir(parents=True)
    box.skills.symlink_to(real)
    target = box.add_skill(*KILN, root=box.home / ".agents" / "skills").parent
    for name, to in {"kiln": target, "twin": target, "dangling": "nowhere", "loop": "loop", "up": real}.items():
        (real / name).symlink_to(to)
    assert list(listed(box)) == ["kiln"]
    assert all(name in causes(box) for name in ("twin", "dangling", "loop"))


def test_one_bad_file_hides_nothing(box):
    box.add_skill(*TIDES)
    for name in ("pipe", "huge", "folder/SKILL.md", "utf16", "device", "secret"):
        (box.skills / name).mkdir(parents=True)
    os.mkfifo(box.skills / "pipe" / "SKILL.md")
    write(box.skills / "huge" / "SKILL.md", b"x" * 3_000_000)
    write(box.skills / "utf16" / "SKILL.md", skill_text(*KILN).encode("utf-16"))
    (box.skills / "device" / "SKILL.md").symlink_to("/dev/zero")
    (box.skills / "secret" / "SKILL.md").symlink_to(write(box.home / "key", "hunter2"))
    box.add_skill("new\nline", "A name that spans lines.")
    assert "tide-table" in box.prompt(TIDE_PROMPT)
    assert list(listed(box)) == ["tide-table"]
    assert all(cause in causes(box) for cause in ("regular file", "limit", "UTF-16", "not Markdown", "control"))


def test_user_beats_project_and_nearer_beats_farther(box):
    start = box.project / "a" / "b"
    (box.project / ".git").mkdir()
    for name, folders in {"all": (box.home, start), "near": (start, box.project), "far": (box.project,)}.items():
        for folder in folders:
            box.add_skill(name, f"in {folder.name}", root=folder / ".claude" / "skills")
    box.add_skill("beyond", "Above the repository.", root=box.root / ".claude" / "skills")
    found = {name: skill["description"] for name, skill in listed(box, "--cwd", start).items()}
    assert found == {"all": "in home", "near": "in b", "far": "in project"}
    assert causes(box, cwd=start).count("shadowed") == 2


def test_a_turned_off_user_skill_still_shadows_the_projects(box):
    box.add_skill(*TIDES, extra="disable-model-invocation: 'true'")
    box.add_skill(*TIDES, root=box.project / ".claude" / "skills")
    assert routed(box, TIDE_PROMPT)["ranked"] == []


def test_commands_are_named_by_path(box):
    write(box.claude / "commands" / "sea" / "tide-table.md", f"# {TIDES[1]}\n")
    assert 'skill "sea:tide-table"' in box.prompt(TIDE_PROMPT)


@pytest.mark.parametrize(
    "settings",
    [
        {"skillOverrides": {"tide-table": "off"}},
        {"skillOverrides": {"tide-table": "user-invocable-only"}},
        *(
            {"permissions": {"deny": [rule]}}
            for rule in ("Skill(tide-table)", "Skill(/tide-table *)", "Skill(tide:*)", "Skill(ti *)", "Skill", "*")
        ),
    ],
)
def test_switching_a_skill_off_holds_from_the_next_prompt(box, settings):
    box.add_skill(*TIDES)
    assert routed(box, TIDE_PROMPT)["shown"] == ["tide-table"]
    write(box.project / ".claude" / "settings.local.json", settings)
    assert box.prompt(TIDE_PROMPT) == ""


def test_a_rule_on_the_frontmatters_name_holds_for_a_file_edited_since_the_index(box):
    folder = install_plugin(box, "sea")
    write(box.project / ".claude" / "settings.json", {"permissions": {"deny": ["Skill(sea:ebb)"]}})
    assert list(listed(box)) == ["sea:tide-table"]
    write(folder / "skills" / TIDES[0] / "SKILL.md", skill_text("ebb", TIDES[1]))
    assert box.prompt(TIDE_PROMPT) == "" and "Skill(sea:ebb)" in causes(box)


@pytest.mark.parametrize("place", [".trash", ".trash/1700000000", ".old", "group/.Trash"])
def test_a_skill_in_a_trash_or_hidden_folder_is_not_hinted(box, place):
    box.add_skill(*TIDES, root=box.skills / place)
    assert box.prompt(TIDE_PROMPT) == "" and "put away" in causes(box)
    assert box.json("skills", "reload")["errors"] == []


def test_a_library_folder_has_a_trash_too_but_may_keep_skills_in_hidden_folders(box):
    box.add_skill(*TIDES, root=box.root / "library" / "skills" / ".trash")
    box.add_skill(*KILN, root=box.root / "library" / ".claude" / "skills")
    box.config(folders=[str(box.root / "library")])
    assert list(listed(box)) == [KILN[0]]


def test_an_accounts_skills_count_until_syncing_is_turned_off(box):
    file = box.add_skill(*TIDES, root=box.skills / "synced" / "account")
    assert str(file) in routed(box, TIDE_PROMPT)["context"]
    write(box.claude / "settings.json", {"syncClaudeAiSkills": False})
    assert box.prompt(TIDE_PROMPT) == ""


def test_plugin_skills_count_only_while_the_plugin_is_live(box):
    folder = install_plugin(box, "sea")
    box.add_skill(*KILN, root=folder.parent / "0.9.0" / "skills")
    assert list(listed(box)) == ["sea:tide-table"]
    write(box.project / ".claude" / "settings.json", {"enabledPlugins": {"sea@market": False}})
    assert box.prompt(TIDE_PROMPT) == "" and "disabled" in causes(box)
    shutil.rmtree(box.project / ".claude")
    write(folder / ".orphaned_at", "1")
    assert box.prompt(TIDE_PROMPT) == "" and "orphaned" in causes(box)


def test_another_projects_plugin_does_not_count(box):
    install_plugin(box, "sea", scope="project", projectPath=str(box.root / "other"))
    assert listed(box) == {}


def test_broken_host_settings_hide_no_skill(box):
    box.add_skill(*TIDES)
    write(box.claude / "settings.json", "{ nope")
    write(box.claude / "plugins" / "installed_plugins.json", {"plugins": {"a@b": 3, "c@d": [{"installPath": []}]}})
    assert "tide-table" in box.prompt(TIDE_PROMPT)


def test_library_folders_are_hinted_by_file_under_todays_policy(box):
    file = box.add_skill(*TIDES, root=box.home / "my skills é")
    entry = {"path": "~/my skills é"}
    box.config(folders=[entry])
    assert str(file) in routed(box, TIDE_PROMPT)["context"]
    changes = [
        {"folders": [{**entry, "enabled": False}]},
        {"folders": [{**entry, "confirmed": False}]},
        {"blacklist": ["tide-*"]},
        {"blacklist": ["**/tide-table/**"]},
        {"mutedSkills": ["tide-table"]},
    ]
    for number, change in enumerate(changes):
        box.config(**{"folders": [entry], "blacklist": [], "mutedSkills": [], **change})
        assert box.prompt(TIDE_PROMPT, session=str(number)) == ""
    assert "tide-table" in listed(box)


def test_a_new_audit_pattern_holds_from_the_next_prompt(box):
    box.add_skill(*TIDES, body="```sh\nwipe --all\n```", root=box.root / "library")
    box.config(folders=[str(box.root / "library")])
    assert routed(box, TIDE_PROMPT)["shown"] == ["tide-table"]
    box.config(security={"auditPatterns": ["wipe"]})
    assert box.prompt(TIDE_PROMPT) == ""


def test_a_folder_that_a_model_added_revives_nothing(box):
    library = box.root / "library"
    box.add_skill("secret", "Blacklisted by path.", root=library / "internal")
    box.add_skill("resting", "In a disabled folder.", root=box.root / "disabled" / "group")
    box.add_skill(*TIDES, root=box.skills / "group")
    write(box.claude / "settings.json", {"skillOverrides": {"tide-table": "off"}})
    added = (library / "internal", box.root / "disabled" / "group", box.skills / "group")
    folders = [str(library), {"path": str(box.root / "disabled"), "enabled": False}]
    box.config(blacklist=["internal/**"], folders=folders + [{"path": str(path), "confirmed": False} for path in added])
    assert listed(box) == {}


@pytest.mark.parametrize("name_in_file", ["tide-table", "sea-times"])
def test_a_turned_off_skill_does_not_come_back_through_a_library_folder(box, name_in_file):
    file = write(box.root / "library" / TIDES[0] / "SKILL.md", skill_text(name_in_file, TIDES[1]))
    write(box.claude / "settings.json", {"skillOverrides": {"tide-table": "off"}})
    box.skills.mkdir()
    (box.skills / TIDES[0]).symlink_to(file.parent)
    box.config(folders=[str(box.root / "library")])
    assert box.prompt(TIDE_PROMPT) == "" and listed(box) == {}


def test_a_project_skill_beats_a_user_command(box):
    write(box.claude / "commands" / "tide-table.md", "The command.")
    box.add_skill(*TIDES, root=box.project / ".claude" / "skills")
    assert listed(box)["tide-table"]["description"] == TIDES[1]


def test_a_stray_line_does_not_switch_a_skill_back_on(box):
    box.add_skill(*TIDES, extra="disable-model-invocation: true\nstray line")
    assert listed(box) == {}


def test_a_missing_library_folder_is_reported_once(box):
    box.config(folders=["~/gone"])
    assert "gone" in box.hook("SessionStart", source="startup")["systemMessage"]
    assert box.hook("SessionStart", source="compact") == {}


def test_a_nameless_file_is_reported_unless_it_is_plainly_a_page_of_docs(box):
    write(box.root / "library" / "page.md", "---\ntitle: Guide\ndescription: A page.\n---\n")
    write(box.root / "library" / "nameless.md", "---\ndescription: Meant as a skill.\n---\n")
    box.config(folders=[str(box.root / "library")])
    assert "nameless.md" in causes(box) and "page.md" not in causes(box)
