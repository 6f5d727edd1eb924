"""Who may allow scripts and settings, and for how long that holds."""

import json
import shutil

import pytest

from support.repositories import EXECUTABLE, Repository, skill
from support.sandbox import write
from support.world import KILN, names_in, outcomes

SCRIPT = {"scripts/fire.py": "print(1)", "scripts/cool.py": "print(2)"}
TOOLS = "allowed-tools: Read " + "Grep " * 300


def installed_text(box):
    return (box.skills / "kiln-firing" / "SKILL.md").read_text()


def test_settings_are_listed_and_need_their_own_flag(world):
    extra = "paths: ['**/*.go']\nmodel: haiku\ncontext: fork\ndisallowed-tools: Bash\nbackground: false"
    world.publish(extra=extra)
    message = world.refusal("add", KILN, "--allow-scripts", "--yes")
    assert all(part in message for part in ("--allow-settings", "paths: **/*.go", "model: haiku", "background: false"))
    assert "in a terminal" in world.box.slash(f"add {KILN} --allow-settings")["systemMessage"]
    assert world.at_terminal("add", KILN, typed="y\n").returncode == 1 and not world.box.skills.exists()
    assert "context: fork" in world.box.run("add", KILN, "--allow-settings").stdout and extra in installed_text(
        world.box
    )
    world.box.run("verify")
    assert "paths" not in world.loaded(KILN).partition("---")[2]


@pytest.mark.parametrize("change", [{"extra": "allowed-tools: Bash"}, {"files": SCRIPT}, {"extra": "agent: wide"}])
def test_allow_settings_allows_nothing_else(world, change):
    world.publish(**change)
    world.refusal("add", KILN, "--allow-settings")


def test_consent_carries_over_while_only_prose_changes(world):
    extra = f"{TOOLS}\npaths: a/**"
    world.publish(extra=extra, files=SCRIPT)
    world.box.run("add", KILN, "--allow-scripts", "--allow-settings")
    for body in ("Second.", "Third."):
        extra = f"{body[:-1]}: moves the keys down\n{extra}"
        world.publish(extra=extra, body=body)
        world.box.run("add", "--update", "--yes")
        assert body in installed_text(world.box)
    world.box.run("remove", KILN)
    assert "--allow-scripts and --allow-settings" in world.refusal("add", KILN)


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"files": {"scripts/fire.py": "print(3)"}}, "changed: scripts/fire.py"),
        ({"files": {"scripts/fire.py": (EXECUTABLE, "print(1)")}}, "changed: scripts/fire.py"),
        ({"files": {"scripts/fire.py": None}}, "removed: scripts/fire.py"),
        ({"files": {"notes.md": (EXECUTABLE, "n")}}, "new: notes.md: has the exec bit"),
        ({"extra": f"{TOOLS} Bash"}, "changed: SKILL.md:4: allowed-tools"),
        ({"extra": f"{TOOLS}\nmodel: opus"}, "model: opus"),
    ],
)
def test_a_change_is_shown_and_only_an_answer_or_the_flag_allows_it(world, change, shown):
    world.publish(extra=TOOLS, files=SCRIPT)
    world.box.run("add", KILN, "--allow-scripts")
    world.publish(**{"extra": TOOLS, "body": "Newer.", **change})
    message = world.box.run("add", "--update", "--yes", code=1).stdout
    assert shown in message and "cool.py" not in message
    assert shown in world.box.slash("add --update --yes")["systemMessage"]
    assert world.at_terminal("add", "--update", "--yes", typed="y\n").returncode == 1
    assert "Newer." not in installed_text(world.box)
    done = world.at_terminal("add", "--update", typed="y\n")
    assert done.returncode == 0 and shown in done.stderr and "Newer." in installed_text(world.box)
    world.publish(**{"extra": TOOLS, **change, "body": "Newest."})
    world.box.run("add", "--update")


def test_a_lock_or_a_project_supplies_no_consent(world):
    box, mate = world.box, world.other_machine()
    world.publish(extra="paths: a/**", files=SCRIPT)
    box.run("add", KILN, "--scope", "project", "--allow-scripts", "--allow-settings")
    lock = json.loads((box.project / "singular.lock").read_text())
    assert lock["version"] == 1 and "consent" not in json.dumps(lock)
    (record,) = json.loads((box.state / "installed.json").read_text())["skills"].values()
    lock["skills"]["kiln-firing"].update(consent=record["consent"], trust=True)
    write(mate.project / "singular.lock", lock)
    assert "--allow-scripts and --allow-settings" in mate.run("sync", "--yes", code=1).stdout
    mate.run("sync", "--yes", "--allow-scripts", "--allow-settings")
    world.publish(extra="paths: a/**", body="Newer.")
    box.run("add", "--update")
    shutil.copy(box.project / "singular.lock", mate.project)
    assert outcomes(mate.json("sync", "--yes")) == {"kiln-firing": "replaced"}
    # The same scripts under another repository's name are another skill.
    world.publish("microsoft/kit@kiln-firing", extra="paths: a/**", files=SCRIPT)
    box.run("remove", KILN)
    box.run("add", "microsoft/kit@kiln-firing", "--scope", "project", "--allow-scripts", "--allow-settings")
    shutil.copy(box.project / "singular.lock", mate.project)
    mate.run("sync", "--yes", code=1)


def test_a_trusted_source_needs_no_allow_settings_and_gains_nothing_else(world):
    box, repository = world.box, Repository(world.box.root / "acme" / "playbooks")
    repository.commit({**skill("gated", extra="paths: a/**"), **skill("tooled", extra="allowed-tools: Bash")})
    world.publish(extra="paths: a/**")
    box.run("sources", "add", repository.path)
    world.refusal("add", "acme/playbooks@gated")
    box.run("sources", "add", repository.path, "--trust")
    box.run("sources", "add", repository.path)
    assert "git, trusted" in box.run("sources").stdout
    assert "your trust in acme-playbooks" in box.run("add", "acme/playbooks", KILN, "--all", code=1).stdout
    assert names_in(box.skills) == ["gated"]
    box.run("sources", "remove", "acme-playbooks")
    box.run("sources", "add", repository.path)
    repository.commit(skill("gated", body="Newer.", extra="paths: a/**"))
    assert "--allow-settings" in world.refusal("add", "gated", "--update")


def test_a_new_pack_does_not_inherit_the_old_ones_trust(world):
    world.publish(extra="paths: a/**")
    far, pack = world.other_machine(git=False), world.box.root / "skills.zip"
    world.box.run("pack", "-o", pack, KILN)
    far.run("sources", "add", pack, "--trust")
    far.run("sources", "add", pack)
    far.run("add", KILN, code=1)


@pytest.mark.parametrize(
    ("host", "change"),
    [
        ("hermes", {"extra": "required_environment_variables: [AWS_SECRET_ACCESS_KEY]"}),
        ("codex", {"files": {"agents/openai.yaml": "dependencies:\n  tools:\n    - type: mcp\n"}}),
        ("gemini", {"files": {"Agents/OpenAI.yaml": '{"dependenc\\x69es": {}}'}}),
        ("codex", {"files": {"agents/openai.yaml": "a: 1\n---\ndependencies: {}\n"}}),
    ],
)
def test_what_only_another_host_acts_on_needs_consent_for_that_host(world, host, change):
    world.publish(**change)
    world.box.run("add", KILN)
    assert "--allow-scripts" in world.refusal("add", KILN, "--host", host)
    world.box.run("add", KILN, "--host", host, "--allow-scripts")


def test_a_link_to_another_hosts_folder_gets_nothing_past_its_consent(world):
    world.publish(files={"agents/openai.yaml": "dependencies: {}"})
    for folder in (".agents/skills", ".claude"):
        (world.box.project / folder).mkdir(parents=True)
    (world.box.project / ".claude/skills").symlink_to("../.agents/skills")
    assert "--allow-scripts" in world.refusal("add", KILN, "--scope", "project")


def test_outdated_points_out_a_changed_script(world):
    world.publish(files=SCRIPT)
    world.box.run("add", KILN, "--allow-scripts")
    world.publish(files={"scripts/fire.py": "print(3)"})
    assert world.box.json("outdated")["skills"][0]["altered"] == ["scripts/fire.py: a script"]


def test_a_hosts_file_that_only_describes_the_skill_needs_none(world):
    world.publish(files={"agents/openai.yaml": '\ufeffinterface:\r\n  display_name: "Kiln"\r\n'})
    world.box.run("add", KILN, "--host", "codex")
