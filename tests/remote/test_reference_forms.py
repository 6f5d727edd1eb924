"""Each way of naming a skill, and each layout of a repository, through `add`."""

import json
import shutil

import pytest

from support.repositories import EXECUTABLE, SUBMODULE, SYMLINK, Repository, skill
from support.sandbox import skill_text
from support.world import KILN, REPO, contents, names_in, outcomes

CHINESE = f"{REPO}@窑炉"


def body_of(box, name="kiln-firing"):
    return (box.skills / name / "SKILL.md").read_text().split()[-1]


@pytest.mark.parametrize(
    ("reference", "body"),
    [
        (f"{REPO}#v1@kiln-firing", "Tagged."),
        (f"github:{REPO}#v1/draft@kiln-firing", "Branched."),
        (f"{REPO}/skills/kiln-firing", "Newest."),
        (f"{REPO}/skills/kiln-firing#v1", "Tagged."),
        (f"{REPO}/skills@kiln-*", "Newest."),
        (f"github:{KILN}", "Newest."),
    ],
)
def test_the_forms_of_the_skills_cli(world, reference, body):
    world.publish_many(["kiln-firing", "other"], body="Tagged.")
    world.repository().git("-c", "user.name=A", "-c", "user.email=a@example.com", "tag", "-a", "-m", "x", "v1", "main")
    world.publish_many(["kiln-firing"], body="Branched.", ref="refs/heads/v1/draft")
    world.publish_many(["kiln-firing"], body="Newest.")
    world.box.run("add", reference)
    assert names_in(world.box.skills) == ["kiln-firing"] and body_of(world.box) == body
    assert set(outcomes(world.box.json("add", reference, "--update")).values()) == {"unchanged"}
    world.box.run("remove", reference)


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("new_ref", ["refs/tags/v1", "refs/heads/v1"])
def test_a_moved_tag_is_reported_and_followed_only_when_it_is_named(world, scope, new_ref):
    box, first = world.box, world.publish(body="Tagged.")
    world.repository().git("tag", "v1", first)
    box.run("add", f"{REPO}#v1@kiln-firing", "--scope", scope)
    second = world.publish(body="Moved.")
    assert box.run("outdated", "--check").stdout == "1 current\n"
    world.repository().git("update-ref", new_ref, second)
    moved = f"the tag v1 has moved from {first[:7]} to {second[:7]}"
    report = box.run("outdated", "--check", code=1).stdout
    assert moved in report and f"add {REPO}#v1@kiln-firing --update" in report
    assert moved in box.run("add", "--update", "--yes", code=1).stdout
    assert moved in box.run("add", f"{REPO}#v1@kiln-firing", "--scope", scope, code=None).stderr
    assert box.json("list")["skills"][0]["version"] == first
    box.run("add", f"{REPO}#v1", "--update")
    assert box.json("list")["skills"][0]["version"] == second


def test_a_repository_moves_to_another_tag_even_where_its_files_are_the_same(world):
    for tag, names in (("v1", ["a", "b"]), ("v2", ["b"])):
        world.repository().git("tag", tag, world.publish_many(names, body=tag))
    world.box.run("add", f"{REPO}#v1", "--all")
    world.box.run("add", f"{REPO}#v2", "--update")
    assert [row["branch"] for row in world.box.json("list")["skills"]] == ["v2", "v2"]


def test_a_repository_named_dot_github(world):
    world.publish("microsoft/.github@kiln-firing")
    world.box.run("add", "microsoft/.github", "--scope", "project")
    assert json.loads((world.box.project / "singular.lock").read_text())["version"] == 2
    world.box.run("verify")
    private = Repository(world.box.root / "acme" / ".github")
    private.commit(skill("ours"))
    world.box.run("sources", "add", private.path)
    world.box.run("add", "acme/.github@ours")


def test_report_35_a_skill_at_the_root_hides_no_other(world):
    world.publish_many(["kiln"], files={"SKILL.md": skill_text("whole", "The repository's own skill.")})
    assert world.box.json("add", f"{REPO}@kiln")["path"] == "skills/kiln"
    assert world.box.json("add", REPO)["name"] == "whole"
    assert set(outcomes(world.box.json("add", REPO, "--all"))) == {"whole", "kiln"}


@pytest.mark.parametrize("words", [[REPO], [REPO, "--all"], [f"{REPO}@kiln"]])
def test_a_template_without_frontmatter_hides_nothing(world, words):
    world.repository().commit({"template/SKILL.md": "# Fill this in", **skill("kiln", folder="packs/pottery/kiln")})
    world.box.run("add", *words)
    assert names_in(world.box.skills) == ["kiln"]


def test_report_36_a_link_inside_the_repository_arrives_as_an_inspected_file(world):
    world.repository().commit(
        {"shared/cones.md": "Cone 6.", "shared/more/a.md": "A.", "shared/more/b.md": (SYMLINK, "../cones.md")}
        | {"alias": (SYMLINK, "shared/more"), "shared/run": (EXECUTABLE, "x")}
    )
    links = {"cones.md": "../../shared/cones.md", "more": "../../shared/more/", "through.md": "../../alias/../cones.md"}
    world.publish(files={name: (SYMLINK, target) for name, target in links.items()})
    world.box.run("add", KILN, "--scope", "project")
    folder = world.box.project / ".claude/skills/kiln-firing"
    files = contents(folder)
    assert files["cones.md"] == files["more/b.md"] == files["through.md"] == b"Cone 6." and files["more/a.md"] == b"A."
    assert not any(path.is_symlink() for path in folder.rglob("*"))
    mate = world.other_machine()
    shutil.copy(world.box.project / "singular.lock", mate.project)
    world.repository().commit({"shared/cones.md": "Hidden \U000e0041"})
    mate.run("sync", "--yes")
    assert "cones.md:1: hidden" in world.refusal("add", KILN, "--update")
    world.repository().commit({"shared/cones.md": "Cone 6.", "skills/kiln-firing/x.md": (SYMLINK, "../../shared/run")})
    assert "x.md: has the exec bit" in world.refusal("add", KILN, "--update")


@pytest.mark.parametrize(
    "target",
    [
        "../../../skills/a.md",
        "/etc/passwd",
        "gone.md",
        "link",
        ".",
        "..",
        "../..",
        "../../out/a.md",
        "../../module",
        "a/../" * 60 + "SKILL.md",
    ],
)
def test_any_other_link_is_refused(world, target):
    world.repository().commit({"a.md": "A.", "out": (SYMLINK, ".."), "module": (SUBMODULE, "ab" * 20)})
    world.publish(files={"link": (SYMLINK, target)})
    assert "link: a symlink" in world.refusal("add", KILN, "--allow-scripts")


def test_links_that_multiply_are_refused_at_once(world):
    fan = {f"d{depth}/{name}": (SYMLINK, f"../d{depth + 1}") for depth in range(18) for name in "abcdefgh"}
    world.repository().commit({**fan, "d18/a.md": "A."})
    world.publish(files={"link": (SYMLINK, "../../d0")})
    assert "a symlink" in world.refusal("add", KILN)


@pytest.mark.parametrize(
    "reference",
    [CHINESE, f"https://github.com/{REPO}/tree/main/skills/%E7%AA%91%E7%82%89", f"{REPO}/skills/窑炉", REPO],
)
def test_report_37_a_name_in_chinese(world, reference):
    box, far = world.box, world.other_machine(git=False)
    world.repository().commit({**skill("窑炉", body="烧窑。"), **({} if reference == REPO else skill("陶轮"))})
    assert box.json("add", reference, "--scope", "project")["ref"] == CHINESE
    assert "烧窑。" in world.loaded(CHINESE)
    box.run("pack", "-o", far.root / "a.zip")
    far.run("sources", "add", far.root / "a.zip")
    shutil.copy(box.project / "singular.lock", far.project)
    far.run("sync", "--yes")
    assert names_in(far.project / ".claude/skills") == ["窑炉"]
    world.refusal("remove", f"{REPO}@陶轮")
    box.run("remove", "窑炉")
    assert json.loads((box.project / "singular.lock").read_text()) == {"version": 1, "skills": {}}


def test_names_that_differ_only_outside_ascii_are_all_installed(world):
    world.repository().commit({**skill("pdf处理"), **skill("pdf转换")})
    world.box.run("add", REPO, "--all")
    assert names_in(world.box.skills) == ["pdf", "pdf转换"]
    world.repository().commit({**skill("pdf处理", body="One."), **skill("pdf转换", body="Two.")})
    world.box.run("add", "--update")
    assert (body_of(world.box, "pdf"), body_of(world.box, "pdf转换")) == ("One.", "Two.")


def test_the_install_floor_holds_for_a_name_in_any_script(world):
    world.publish(CHINESE, installs=3)
    assert "install floor" in world.refusal("add", CHINESE)
