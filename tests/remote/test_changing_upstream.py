"""Gates, locks and private names, when the registry or a source changes after the first use."""

import hashlib
import json
import shutil

import pytest

from support.repositories import Repository, skill
from support.sandbox import skill_text, write
from support.world import KILN, REPO

TREE_URL = f"https://github.com/{REPO}/tree/main/skills/kiln-firing"


def locked(box):
    return json.loads((box.project / "singular.lock").read_text())["skills"]


def publish_index(folder, body):
    text = skill_text("glaze", "Mixes glazes.", body)
    entry = {"name": "glaze", "description": "x", "type": "skill-md", "url": "glaze.md"}
    entry["digest"] = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    write(folder / ".well-known" / "agent-skills" / "glaze.md", text)
    schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
    write(folder / ".well-known" / "agent-skills" / "index.json", {"$schema": schema, "skills": [entry]})


@pytest.mark.parametrize("words", [["add", KILN, "--yes"], ["pack", "-o", "a.zip", KILN]])
def test_a_pin_does_not_spare_a_skill_the_audit(world, words):
    world.publish()
    world.box.run("load", KILN)
    world.registry.list(KILN, audit="fail")
    shutil.rmtree(world.box.state / "cache")
    assert "audit" in world.refusal(*words)


def test_an_audit_listed_under_the_folders_name_counts(world):
    world.repository().commit(skill("acme-charts", folder="skills/charts"))
    world.registry.list(f"{REPO}@charts", audit="fail")
    assert "audit" in world.refusal("add", f"https://github.com/{REPO}/tree/main/skills/charts", "--yes")


def test_add_writes_a_lock_entry_that_was_lost(world):
    world.publish()
    for _ in range(2):
        world.box.run("add", KILN, "--yes", "--scope", "project")
        assert list(locked(world.box)) == ["kiln-firing"]
        (world.box.project / "singular.lock").unlink()


def test_update_moves_the_lock_off_a_rewritten_commit_and_only_then(world):
    first, repository = world.publish(), world.repository()
    world.box.run("add", KILN, "--yes", "--scope", "project")
    tree = repository.git("rev-parse", repository.commit({"README.md": "Unrelated."}) + "^{tree}")
    world.box.run("add", KILN, "--yes", "--update")
    assert locked(world.box)["kiln-firing"]["commit"] == first
    squashed = repository.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit-tree", tree, "-m", "All")
    repository.git("update-ref", "refs/heads/main", squashed)
    world.box.run("add", KILN, "--yes", "--update")
    assert locked(world.box)["kiln-firing"]["commit"] == squashed


def test_update_by_url_finds_the_projects_copy(world):
    world.publish()
    world.box.run("add", TREE_URL, "--yes", "--scope", "project")
    newer = world.publish(body="Fire faster.")
    world.box.run("add", TREE_URL, "--yes", "--update")
    assert locked(world.box)["kiln-firing"]["commit"] == newer and not world.box.skills.exists()


def test_sync_takes_a_version_that_an_index_published_later(world):
    box, other, site = world.box, world.other_machine(), world.box.root / "site"
    publish_index(site, "First.")
    for machine in (box, other):
        machine.run("sources", "add", site)
    publish_index(site, "Second.")
    box.run("add", "site/skills@glaze", "--yes", "--scope", "project")
    shutil.copy(box.project / "singular.lock", other.project)
    other.run("sync", "--yes")
    assert "Second." in (other.project / ".claude" / "skills" / "glaze" / "SKILL.md").read_text()


def test_a_locked_skill_of_a_registered_repository_stays_private(world):
    other = world.other_machine()
    world.repository("anthropics/private").commit(skill("zorblax"))
    for machine in (world.box, other):
        machine.run("sources", "add", "https://github.com/anthropics/private")
    world.box.run("add", "anthropics/private@zorblax", "--yes", "--scope", "project")
    shutil.copytree(world.box.project, other.project, dirs_exist_ok=True)
    other.run("outdated")
    assert world.registry.requests == []


def test_find_withholds_a_private_name_that_is_newer_than_the_copy(world):
    repository = Repository(world.box.root / "team" / "tools")
    repository.commit({**skill("first"), ".well-known/security.txt": "x"})
    world.box.run("sources", "add", repository.path)
    repository.commit(skill("zorblax"))
    world.box.run("add", "team/tools@zorblax", "--yes")
    world.box.run("find", "zorblax pottery")
    assert world.registry.queries() == ["pottery"]
    world.box.run("sources", "remove", "team-tools")
    world.publish()
    world.box.run("load", KILN)
    assert "zorblax" in world.box.run("pack", "-o", "a.zip").stdout


def test_a_url_with_a_mistyped_commit_loads_nothing(world):
    world.publish()
    assert "not a valid" in world.refusal("load", f"https://github.com/{REPO}#6f8ff24@other")


def test_a_broken_second_audit_route_fails_no_search(world):
    world.publish()
    world.registry.faults["tele"] = "html"
    assert world.box.run("find", "submarine").stderr == ""
