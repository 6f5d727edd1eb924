"""Which supplier a reference resolves to, and restoring many skills at once."""

import json
import shutil

import pytest

from singular.config.context import Context
from singular.remote.budget import NetworkBudget
from singular.remote.sources.registry import Registry
from support.repositories import Repository, skill
from support.sandbox import write
from support.world import KILN, REPO, contents

GLAZE = f"{REPO}@glaze-mixing"


def add_pack(world, name, reference=KILN):
    world.publish(reference, body=f"From {name}.")
    path = world.box.root / f"{name}.zip"
    world.other_machine(name).run("pack", "-o", path, reference)
    world.box.run("sources", "add", path, "--name", name)
    world.publish(body="From GitHub, earlier.")


def add_mirror(world):
    mirror = Repository(world.box.root / "company" / REPO)
    mirror.commit(skill("kiln-firing", body="From mirror."))
    world.box.run("sources", "add", mirror.path, "--name", "mirror")


EVENTS = {
    "pack a": lambda world: add_pack(world, "a"),
    "pack b": lambda world: add_pack(world, "b"),
    "pack of another skill": lambda world: add_pack(world, "other", GLAZE),
    "mirror": add_mirror,
    "load": lambda world: world.box.run("load", KILN),
    "add": lambda world: world.box.run("add", KILN),
    "add to project": lambda world: world.box.run("add", KILN, "--scope", "project"),
    "remove a": lambda world: world.box.run("sources", "remove", "a"),
}
# What happened, in order, before GitHub moved on; then what `load` gives, and what `load --update` gives.
PRECEDENCE = [
    ([], "From GitHub, now.", "From GitHub, now."),
    (["load"], "From GitHub, earlier.", "From GitHub, now."),
    (["add"], "From GitHub, earlier.", "From GitHub, now."),
    (["add to project"], "From GitHub, now.", "From GitHub, now."),
    (["pack a"], "From a.", "From a."),
    (["pack of another skill"], "From GitHub, now.", "From GitHub, now."),
    (["pack a", "pack b"], "From a.", "From a."),
    (["pack a", "mirror"], "From a.", "From a."),
    (["mirror", "pack a"], "From mirror.", "From mirror."),
    (["load", "mirror"], "From GitHub, earlier.", "From GitHub, now."),
    (["add to project", "mirror"], "From GitHub, now.", "From GitHub, now."),
    (["pack a", "load", "remove a"], "a source that has been removed", "From GitHub, now."),
    (["pack a", "load", "pack b", "remove a"], "a source that has been removed", "From b."),
]


@pytest.mark.parametrize(("events", "plain", "updated"), PRECEDENCE, ids=[", ".join(row[0]) for row in PRECEDENCE])
def test_a_pin_decides_then_the_sources_in_order_then_github(world, events, plain, updated):
    world.publish(body="From GitHub, earlier.")
    for event in events:
        EVENTS[event](world)
    world.publish(body="From GitHub, now.")
    done = world.box.run("load", KILN, code=0 if plain.startswith("From") else 1)
    assert plain in done.stdout + done.stderr
    assert updated in world.box.run("load", KILN, "--update").stdout


@pytest.fixture
def team(world):
    """A project with eight skills of one commit in its lock, and a teammate who has only the lock."""
    names = [f"chore-{number}" for number in range(8)]
    world.repository().commit({path: text for name in names for path, text in skill(name).items()})
    for name in names:
        world.registry.list(f"{REPO}@{name}")
        world.box.run("add", f"{REPO}@{name}", "--scope", "project")
    world.github = world.serve_github()
    world.mate = world.other_machine()
    shutil.copy(world.box.home / ".gitconfig", world.mate.home)
    world.mate.env.pop("SINGULAR_GIT_BASE", None)
    world.lock = json.loads((world.box.project / "singular.lock").read_text())
    return world


def test_skills_of_one_commit_take_no_more_requests_for_being_many(team):
    def requests_for(count):
        shutil.rmtree(team.mate.project / ".claude", ignore_errors=True)
        (team.mate.state / "installed.json").unlink(missing_ok=True)
        entries = dict(list(team.lock["skills"].items())[:count])
        write(team.mate.project / "singular.lock", {**team.lock, "skills": entries})
        team.github.requests.clear()
        team.mate.run("sync", "--yes")
        return len(team.github.requests)

    assert requests_for(3) == requests_for(8) > 0
    assert contents(team.mate.project / ".claude") == contents(team.box.project / ".claude")


def test_each_skill_of_a_batch_passes_the_gates_alone(team):
    entries = team.lock["skills"]
    entries["chore-0"]["contentHash"] = "0" * 64
    entries["chore-1"]["files"]["SKILL.md"] = "0" * 64
    entries["chore-2"]["path"] = "skills/moved"
    entries["gone"] = {**entries["chore-7"], "ref": f"{REPO}@gone", "name": "gone", "path": "skills/gone"}
    write(team.mate.project / "singular.lock", team.lock)
    team.mate.config(blockedRefs=[f"{REPO}@chore-3"])
    team.registry.list(f"{REPO}@chore-4", audit="fail", tele="pass")
    team.registry.list(f"{REPO}@chore-5", installs=1)
    rows = team.mate.json("sync", "--yes", code=1)["skills"]
    causes = {"chore-0": "content hash", "chore-1": "file hashes", "chore-3": "blockedRefs", "gone": "not found"}
    causes.update({"chore-4": "security audit", "chore-5": "install floor"})
    assert [row["name"] for row in rows] == sorted(entries)
    for row in rows:
        assert row["outcome"] == ("failed" if row["name"] in causes else "installed"), row
        assert causes.get(row["name"], "") in row["remark"]
    installed = sorted(path.name for path in (team.mate.project / ".claude/skills").iterdir())
    assert installed == ["chore-2", "chore-6", "chore-7"]


def test_a_batch_asks_the_registry_two_things_at_a_time_and_each_once(team):
    write(team.mate.project / "singular.lock", team.lock)
    team.registry.delay = 0.05
    team.registry.requests.clear()
    team.mate.run("sync", "--yes")
    asked = team.registry.requests
    assert team.registry.most_at_once == 2 and len(asked) == len(set(asked))
    assert sum("/v1/skills/audit/" in path for path in asked) == 8 and sum("/tele/" in path for path in asked) == 1


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_fresh_search_gives_the_install_counts_of_the_other_skills_that_it_finds(world, is_stale):
    def counts(*asks):
        context = Context(str(world.box.project), in_host=False, variables=world.box.environment())
        registry = Registry(NetworkBudget(context))
        return [registry.installs(REPO, name, ask=ask) for name, ask in zip(("kiln", "kiln-firing"), asks)]

    world.registry.list(f"{REPO}@kiln", installs=10)
    world.registry.list(KILN, installs=20)
    if is_stale:
        counts(True)
        world.box.config(cacheTtlHours=0)
        world.registry.list(KILN, installs=30)
    assert counts(not is_stale, True) == [10, 30 if is_stale else 20]
    assert world.registry.queries() == (["kiln", "kiln-firing"] if is_stale else ["kiln"])


@pytest.mark.parametrize("scope", ["user", "project"])
def test_a_repeated_add_names_the_source(world, scope):
    add_mirror(world)
    world.box.run("add", KILN, "--scope", scope)
    assert f"{KILN} via mirror is already installed" in world.box.run("add", KILN, "--scope", scope).stdout
