"""Adding, listing, updating and removing many skills at once."""

import json
import shutil

import pytest

from support.repositories import skill
from support.sandbox import write
from support.world import KILN, REPO, names_in, outcomes

AZURE = "microsoft/azure-skills"


@pytest.fixture
def two_repositories(world):
    world.publish_many(["glaze", "kiln", "wheel"])
    world.publish_many(["azure-cost", "azure-sql", "entra"], AZURE)
    return world


def test_references_globs_and_whole_repositories_go_in_one_command(two_repositories):
    box = two_repositories.box
    assert outcomes(box.json("add", f"{REPO}@kiln", f"{AZURE}@Azure-*", f"{REPO}@kiln")) == dict.fromkeys(
        ["kiln", "azure-cost", "azure-sql"], "installed"
    )
    assert "3 installed, 3 already installed" in box.run("add", REPO, AZURE, "--all").stdout
    assert "6 skills verified" in box.run("verify").stdout
    assert "it has: azure-cost" in two_repositories.refusal("add", f"{AZURE}@aws-*")
    assert "--all" in two_repositories.refusal("add", REPO)
    box.run("add", code=2)


def test_a_skill_that_fails_is_named_and_stops_no_other(world):
    world.publish_many(
        {"good": "", "hooked": "hooks: {}", "gated": "paths: a/**", "rare": "", "mine": "", "banned": ""}
    )
    world.registry.list(f"{REPO}@rare", installs=3)
    world.publish_many(["good"], AZURE, body="Another skill of that name.")
    world.box.add_skill("mine", "The user's own.")
    world.box.config(blockedRefs=[f"{REPO}@banned"])
    words = ("add", REPO, AZURE, "stranger/kit", "https://jo:s3cret@example.com/a", "--all")
    text = world.box.run(*words, code=1).stdout
    causes = ["key hooks", "--allow-settings", "install floor", "did not install", "blockedRefs", "takes its folder"]
    assert all(cause in text for cause in [*causes, "not allowlisted", "not a valid", "1 installed, 8 left out"])
    assert names_in(world.box.skills) == ["good", "mine"]
    rows = world.box.json(*words, code=1)["skills"]
    assert [row["needs"] for row in rows if row["ref"].endswith("@gated")] == [["--allow-settings"]]
    assert "s3cret" not in text + json.dumps(rows)


def test_the_requests_to_a_repository_do_not_grow_with_its_skills(world):
    server, counts = world.serve_github(), []
    for repository, size in ((REPO, 3), (AZURE, 40)):
        names = [f"{repository[0]}-{number}" for number in range(size)]
        for words in (["add", repository, "--all"], ["outdated"], ["add", repository, "--update"]):
            world.publish_many(
                names, repository, body=words[-1], files={f"skills/{n}/a.md": n + words[-1] for n in names}
            )
            before = len(server.requests)
            world.box.run(*words)
            counts.append(len(server.requests) - before)
        world.box.run("remove", repository)
    assert counts[:3] == counts[3:]
    assert len(world.registry.queries()) < 8


def test_a_terminal_picks_from_a_list_and_is_asked_once(two_repositories):
    world = two_repositories
    assert world.at_terminal("add", AZURE, typed="\n").returncode == 1 and not world.box.skills.exists()
    done = world.at_terminal("add", AZURE, REPO, typed="7\n1, ENTRA\n2 - 3\ny\n")
    assert done.returncode == 0 and "2  azure-sql   Does the azure-sql work." in done.stderr, done.stderr
    assert '"7" is not in the list' in done.stderr and done.stderr.count("[y/N]") == 1
    assert names_in(world.box.skills) == ["azure-cost", "entra", "kiln", "wheel"]


def test_a_description_reaches_the_terminal_as_one_plain_line(world):
    world.repository().commit({**skill("a", "Fine.\n  9  fake  \x1b[2JRow \u202e"), **skill("b")})
    shown = world.at_terminal("add", REPO, typed="\n").stderr
    assert "1  a  Fine. 9 fake Row\n" in shown


def test_update_takes_one_repository_or_everything_in_both_scopes(two_repositories):
    world, box = two_repositories, two_repositories.box
    assert "Nothing to do" in box.run("add", "--update").stdout
    box.run("add", f"{REPO}@kiln", f"{REPO}@wheel", f"{AZURE}@entra")
    box.run("add", f"{AZURE}@azure-sql", "--scope", "project")
    world.publish_many(["glaze", "kiln"], body="Newer.")
    world.publish_many(["azure-sql", "entra"], AZURE, body="Newer.")
    text = box.run("outdated").stdout
    assert "wheel" not in text and "1 current, 3 outdated" in text
    assert len(box.json("outdated", "--check", code=1)["skills"]) == 4
    assert outcomes(box.json("add", "--update", REPO)) == {"kiln": "updated", "wheel": "unchanged"}
    assert "2 updated, 2 up to date" in box.run("add", "--update").stdout
    assert box.run("outdated", "--check").stdout == "4 current\n"
    assert outcomes(box.json("add", "--update", "--all", REPO))["glaze"] == "installed"


def test_updating_everything_installs_nothing_from_a_strangers_lock(two_repositories):
    box = two_repositories.box
    box.run("add", REPO, "--all", "--scope", "project")
    shutil.rmtree(box.project / ".claude")
    assert "singular.pyz sync" in box.run("add", "--update").stderr and not (box.project / ".claude").exists()


def test_remove_takes_names_globs_and_repositories(two_repositories):
    box = two_repositories.box
    box.run("add", REPO, AZURE, "--all")
    box.add_skill("azure-mine", "The user's own.")
    write(box.skills / "wheel" / "notes.md", "An edit.")
    text = box.run("remove", "glaze", "absent", "azure-*", f"{REPO}@glaze", code=1).stdout
    assert '"absent" was not installed' in text and names_in(box.skills) == ["azure-mine", "entra", "kiln", "wheel"]
    assert outcomes(box.json("remove", REPO, code=1)) == {"kiln": "removed", "wheel": "failed"}
    box.run("add", f"{AZURE}@azure-sql", "--scope", "project")
    assert "--scope" in two_repositories.refusal("remove", AZURE)
    for word in ("", " ", "*/*", f"{REPO}/elsewhere"):
        two_repositories.refusal("remove", word, "--force")
    assert names_in(box.skills) == ["azure-mine", "entra", "wheel"]


def test_list_shows_every_installed_skill(two_repositories):
    world, box = two_repositories, two_repositories.box
    assert "No skill is installed" in box.run("list").stdout
    world.repository().git("tag", "v1", "main")
    box.run("add", f"{REPO}#v1@kiln", f"{REPO}@wheel", "--host", "claude", "codex")
    box.run("add", f"{AZURE}@entra", f"{AZURE}@azure-sql", "--scope", "project")
    box.add_skill("mine", "The user's own.")
    write(box.skills / "wheel" / "notes.md", "An edit.")
    shutil.rmtree(box.project / ".claude/skills/entra")
    box.hook("PostToolUse", tool_name="Skill", tool_input={"skill": "kiln"})
    commit, other = (world.repository(name).git("rev-parse", "--short=7", "main") for name in (REPO, AZURE))
    assert [line.split() for line in box.run("list").stdout.splitlines()[1:-1]] == [
        ["kiln", "user", "claude,codex", REPO, "v1", commit, "none", "1"],
        ["mine", "user", "claude", "local", "-", "-", "0"],
        ["wheel", "user", "claude,codex", REPO, commit, "1", "file", "0"],
        ["azure-sql", "project", "claude", AZURE, other, "none", "0"],
        ["entra", "project", "claude", AZURE, other, "missing", "0"],
    ]
    assert box.json("ls", "--scope", "user")["skills"][2]["edits"] == {"notes.md": "added"}
    assert "kiln" in box.slash("list")["systemMessage"]


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["install", KILN, "-y"], f"add {KILN}`"),
        (["install", "--all", f"https://github.com/{REPO}"], "add https://"),
        (["update", "kiln"], "add kiln --update`"),
        (["update", f"{REPO}@a-*"], "@a-*' --update`"),
        (["uninstall", "kiln"], "remove kiln`"),
        (["install", "codex"], "`--codex`"),
        (["update", "dist/singular.pyz"], "--help"),
    ],
)
def test_the_commands_for_singular_itself_point_to_those_for_skills(box, words, meant):
    assert meant in box.run(*words, code=2).stderr


def test_a_pack_offers_its_skills_with_no_git(two_repositories):
    box, far = two_repositories.box, two_repositories.other_machine(git=False)
    box.run("pack", "-o", far.root / "a.zip", AZURE)
    far.run("sources", "add", far.root / "a.zip")
    assert outcomes(far.json("add", f"{AZURE}@*-sql")) == {"azure-sql": "installed"}
    assert "2 installed, 1 already" in far.run("add", AZURE, "--all").stdout


def test_many_skills_that_need_consent_are_summed_up_and_can_be_allowed_at_the_question(world):
    extras = {f"go-{number}": "paths: '*.go'\nallowed-tools: Read Bash(go vet:*)" for number in range(8)}
    world.publish_many(
        {**extras, "odd": "allowed-tools: Read, Bash(curl:*)", "plain": ""}, files={"skills/odd/x.py": "1"}
    )
    text = world.box.run("add", REPO, "--all", code=1).stdout
    assert "allowed-tools: Bash(go vet:*)  (8 skills)" in text and "allowed-tools: Bash(curl:*)  (odd)" in text
    assert all(name in text for name in [*extras, "x.py"]) and len(text.splitlines()) < 15
    assert text.splitlines()[-2].endswith("--allow-scripts --allow-settings")
    assert world.box.run("add", REPO, "--all", "-v", code=1).stdout.count("paths: *.go") == 8
    assert world.at_terminal("add", REPO, typed="odd\ny\n").returncode == 1 and names_in(world.box.skills) == ["plain"]
    assert world.at_terminal("add", REPO, typed="odd go-1\nallow\n").returncode == 0
    assert (
        "paths: *.go  (7 skills)" in world.box.run("add", REPO, "--all", "--allow-scripts", "--allow-settings").stdout
    )


def test_the_skills_clis_flag_chooses_skills_too(two_repositories):
    two_repositories.box.run("add", f"https://github.com/{REPO}/", "--skill", "kiln", "wh*")
    assert names_in(two_repositories.box.skills) == ["kiln", "wheel"]


def test_a_folder_means_only_the_skills_in_it_and_changes_no_tag(world):
    box = world.box
    world.repository().git(
        "tag", "v1", world.publish_many(["kiln"], files=skill("extra", folder="plugins/x/skills/extra"))
    )
    box.run("add", f"{REPO}#v1@kiln", f"{REPO}/plugins/x/skills")
    world.publish_many(["kiln"], body="Newer.")
    for words in ([f"{REPO}/skills"], [f"{REPO}/skills/kiln"], [f"{REPO}/skills", "--all"]):
        assert outcomes(box.json("add", "--update", *words)) == {"kiln": "unchanged"}
    assert outcomes(box.json("add", "--update", f"{REPO}/skills#HEAD")) == {"kiln": "updated"}
    assert outcomes(box.json("remove", f"{REPO}/plugins/x/skills")) == {"extra": "removed"}
    box.run("remove", "kiln/")


def test_a_similar_name_or_a_refused_namesake_hides_no_skill(world):
    world.publish_many({"next.js": "", "pdf": "hooks: {}"})
    world.box.run("add", f"{REPO}@next.js")
    world.publish_many(["nextjs", "café"])
    world.publish_many(["pdf"], AZURE)
    world.box.run("add", REPO, AZURE, "--all", code=1)
    world.box.run("remove", "café")
    assert names_in(world.box.skills) == ["next.js", "nextjs", "pdf"]


def test_a_repositorys_update_respects_scopes_hosts_and_what_the_lock_has_dropped(world):
    box, lock = world.box, world.box.project / "singular.lock"
    world.publish_many(["kiln", "dropped"])
    box.run("add", REPO, "--all", "--scope", "project", "--host", "codex")
    write(lock, {"version": 2, "skills": {"kiln": json.loads(lock.read_text())["skills"]["kiln"]}})
    world.publish_many(["kiln", "new"], body="Newer.", files={"skills/dropped/a.md": "A."})
    assert outcomes(box.json("add", "--update", REPO)) == {"kiln": "updated"}
    box.run("add", "--update", REPO, "--all")
    assert "new" in names_in(box.project / ".agents/skills") and not box.skills.exists()


def test_a_projects_broken_lock_stops_no_update_of_the_users_skills(two_repositories):
    world, box = two_repositories, two_repositories.box
    box.run("add", f"{REPO}@kiln", f"{REPO}@wheel")
    write(box.project / "singular.lock", "<<<<<<< HEAD")
    world.publish_many(["kiln", "wheel"], body="Newer.")
    box.run("add", "kiln", "--update")
    assert "1 updated, 1 up to date, 1 left out" in box.run("add", "--update", code=1).stdout
    assert "singular.lock" in world.refusal("add", f"{REPO}@glaze", "--update")


def test_a_locks_private_names_never_reach_the_registry(world):
    world.publish_many(["merger-plan", "layoffs"])
    world.box.run("add", REPO, "--all", "--scope", "project")
    mate = world.other_machine()
    shutil.copytree(world.box.project, mate.project, dirs_exist_ok=True)
    shutil.rmtree(world.box.git_base)
    world.registry.requests.clear()
    mate.run("add", "--update", f"{REPO}#main", code=1)
    assert world.registry.requests == []


def test_a_skill_that_only_lacks_consent_keeps_its_folder_from_a_later_namesake(world):
    world.publish_many({"pdf": "paths: a/**"})
    world.publish_many(["pdf"], AZURE)
    world.box.run("add", REPO, AZURE, "--all", code=1)
    assert world.box.json("add", REPO, AZURE, "--all", "--allow-settings", code=1)["skills"][0]["ref"] == f"{REPO}@pdf"


def test_a_url_selects_by_its_whole_path_and_finds_the_scope_behind_any_branch(world):
    box, url = world.box, f"https://github.com/{REPO}/tree"
    world.publish_many(["kiln"], files=skill("inner", folder="plugins/x/skills/kiln"))
    box.run("add", f"{REPO}@kiln", f"{REPO}/plugins/x/skills/kiln", "--scope", "project")
    assert outcomes(box.json("remove", f"{url}/main/plugins/x/skills/kiln")) == {"inner": "removed"}
    world.publish_many(["kiln"], body="Newer.", ref="refs/heads/feature/x")
    assert box.json("add", f"{url}/feature/x/skills/kiln", "--update")["scope"] == "project"
