import json
import os

import pytest

from support.repositories import EXECUTABLE, SYMLINK, skill
from support.sandbox import write
from support.world import KILN, REPO, contents


def test_prose_installs_as_it_is_and_is_recorded(world):
    commit = world.publish(extra="user-invocable: false", body="Use `assert!`.\n@Override", files={"a/b.md": "B\r\n"})
    assert "Installed" in world.box.slash(f"add {KILN}")["systemMessage"]
    folder = world.box.skills / "kiln-firing"
    assert contents(folder)["a/b.md"] == b"B\r\n" and "user-invocable: false" in (folder / "SKILL.md").read_text()
    record = json.loads((world.box.state / "installed.json").read_text())["skills"][str(folder)]
    assert record["commit"] == commit and set(record["files"]) == {"SKILL.md", "a/b.md"}
    assert world.box.json("add", KILN)["outcome"] == "unchanged"
    assert world.box.json("status")["installs"][0]["ref"] == KILN
    assert sorted(os.listdir(world.box.claude)) == ["singular", "skills"]
    world.box.run("remove", "kiln-firing")
    assert os.listdir(world.box.skills) == [] and world.box.json("status")["installs"] == []


def test_scripts_are_listed_and_only_the_flag_in_a_terminal_allows_them(world):
    world.publish(extra="allowed-tools: Bash(git *)", files={"lib/x.py": "1", "notes.md": (EXECUTABLE, "n")})
    message = world.refusal("add", KILN, "--yes")
    assert all(part in message for part in ("lib/x.py", "notes.md: has the exec bit", "Bash(git *)", "--allow-scripts"))
    assert "run the command in a terminal" in world.box.slash(f"add {KILN} --allow-scripts")["systemMessage"]
    assert not world.box.skills.exists()
    assert "lib/x.py" in world.box.run("add", KILN, "--allow-scripts").stdout
    assert os.access(world.box.skills / "kiln-firing" / "notes.md", os.X_OK)
    world.box.run("verify")


def test_the_third_tier_is_refused_whatever_the_flags(world):
    world.publish(files={"link": (SYMLINK, "../../x"), ".Claude-Plugin/x.json": "{}"}, body="!`id`")
    message = world.refusal("add", KILN, "--allow-scripts", "--yes", "--force")
    assert all(part in message for part in ("a symlink", "plugin manifest", "shell command"))
    world.publish(f"{REPO}@singular")
    assert "take over" in world.refusal("add", f"{REPO}@singular")
    assert not world.box.skills.exists()


def test_add_installs_the_version_that_was_read(world):
    world.publish(body="Reviewed.")
    world.box.run("load", KILN)
    world.publish(body="Changed since.")
    world.box.run("add", KILN)
    assert "Reviewed." in (world.box.skills / "kiln-firing" / "SKILL.md").read_text()
    world.box.run("add", "kiln-firing", "--update")
    assert "Changed since." in (world.box.skills / "kiln-firing" / "SKILL.md").read_text() and (
        "Changed since." in world.loaded(KILN)
    )


def test_reports_9_and_10_the_folder_follows_the_name(world):
    world.repository().commit({**skill("acme-charts", folder="charts"), **skill("ui:cards", folder="ui-cards")})
    world.registry.list(f"{REPO}@ui:cards")
    world.box.run("add", f"{REPO}@acme-charts")
    assert "5,000 installs, audit pass" in world.box.run("add", f"{REPO}@ui:cards").stdout
    assert sorted(os.listdir(world.box.skills)) == ["acme-charts", "ui-cards"]


def test_a_target_with_spaces_and_backslashes_installs_and_nothing_installed_is_a_failure(world):
    world.publish(f"{REPO}@kiln", files={"é/ü.md": "x"})
    skills = world.box.root / "é" / r"C:\Users\Jo Ann\.claude\skills"
    world.box.env.update(SINGULAR_SKILLS_DIR=skills, LANG="C")
    world.box.run("add", f"{REPO}@kiln")
    world.box.run("verify")
    assert set(contents(skills.parent)) == {f"{skills.name}/kiln/SKILL.md", f"{skills.name}/kiln/é/ü.md"}
    world.refusal("add", f"{REPO}@absent")


def test_another_skill_of_that_name_is_never_replaced_or_removed(world):
    world.publish(f"{REPO}@kiln")
    world.publish("microsoft/skills@kiln", body="Another.")
    world.publish(f"{REPO}@mine")
    world.box.add_skill("Mine", "The user's own.")
    world.box.run("add", f"{REPO}@kiln")
    before = contents(world.box.skills)
    message = world.refusal("add", "microsoft/skills@kiln", "--update", "--force")
    assert f"{REPO}@kiln" in message and "microsoft/skills@kiln" in message
    assert "did not install it" in world.refusal("add", f"{REPO}@mine", "--force")
    for name in ("Mine", "microsoft/skills@kiln", "..", "../singular"):
        world.refusal("remove", name, "--force")
    assert contents(world.box.skills) == before


@pytest.mark.parametrize("command", [("add", KILN, "--update"), ("remove", KILN)])
def test_local_edits_stop_it_and_force_keeps_a_backup(world, command):
    world.publish()
    world.box.run("add", KILN)
    folder = world.box.skills / "kiln-firing"
    write(folder / "SKILL.md", "mine")
    write(folder / "notes.md", "also mine")
    world.publish(body="Newer.")
    message = world.refusal(*command)
    assert "changed: SKILL.md" in message and "added: notes.md" in message
    backup = world.box.root / world.box.json(*command, "--force")["backup"]
    assert contents(backup) == {"SKILL.md": b"mine", "notes.md": b"also mine"} and not (folder / "notes.md").exists()


def test_a_folder_that_became_a_link_is_left_alone(world):
    world.publish()
    world.box.run("add", KILN)
    (world.box.skills / "kiln-firing").rename(world.box.root / "dotfiles")
    (world.box.skills / "kiln-firing").symlink_to(world.box.root / "dotfiles")
    assert "link" in world.refusal("remove", "kiln-firing", "--force")
    assert (world.box.skills / "kiln-firing" / "SKILL.md").exists()


def test_a_terminal_is_asked_first(world):
    world.publish()
    for answer, code in (("n\n", 1), ("y\n", 0)):
        done = world.at_terminal("add", KILN, typed=answer)
        assert done.returncode == code and "Install it?" in done.stderr
        assert (world.box.skills / "kiln-firing").exists() == (code == 0)


@pytest.mark.parametrize("name", ["pins.json", "installed.json"])
@pytest.mark.parametrize("content", ['{"version": 99}', '{"version": 1, "pi', '{"version": 1, "pins": 1, "skills": 1}'])
def test_records_that_cannot_be_read_are_left_alone(world, name, content):
    world.publish()
    path = write(world.box.state / name, content)
    assert name in world.refusal("add", KILN) and path.read_text() == content and not world.box.skills.exists()
