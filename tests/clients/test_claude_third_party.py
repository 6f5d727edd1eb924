from support.claude import Claude
from support.namespace import in_loopback_namespace
from support.repositories import Repository, skill
from support.sandbox import write
from support.world import KILN, KILN_PROMPT, REPO


@in_loopback_namespace
def test_a_loaded_skill_reaches_the_model_with_its_documents_and_no_subagent(world):
    world.publish(body="Fire slowly.\n" + "🔥 Filler.\n" * 2000, files={"references/cones.md": "CONE TABLE"})
    claude, loaded = Claude(world.box), world.box.json("load", KILN)
    replies = [
        {"tool": "Read", "input": {"file_path": f"{loaded['folder']}/references/cones.md"}},
        {"tool": "Read", "input": {"file_path": f"{loaded['folder']}/../../pins.json"}},
        {"tool": "Agent", "input": {"description": "d", "prompt": "SUBAGENT TASK", "run_in_background": False}},
    ]
    claude.ask(f"/singular load {KILN} plan Tuesday's firing", replies=replies)
    first, after_read, after_refused_read, subagent, *_ = claude.told()
    assert loaded["text"] in first and "plan Tuesday's firing" in first
    assert "CONE TABLE" in after_read and "contentHash" not in after_refused_read
    assert "SUBAGENT TASK" in subagent and "Fire slowly." not in subagent


@in_loopback_namespace
def test_a_refusal_costs_no_model_call_and_an_added_skill_is_callable(world):
    world.publish(body="ADDED BODY, with `a !` span, x!`echo RAN$((1+1))`, @Override")
    claude = Claude(world.box)
    for command, answer in (("load stranger/skills@x", "not allowlisted"), (f"add {KILN}", "Installed")):
        done = claude.ask(f"/singular {command}", "--output-format", "stream-json", "--verbose")
        assert answer in done.stdout and claude.requests == []
    claude.ask("go", "--allowedTools", "Bash", replies=[{"tool": "Skill", "input": {"skill": "kiln-firing"}}])
    assert "ADDED BODY, with `a !` span, x!`echo RAN$((1+1))`, @Override" in claude.told()[1]


@in_loopback_namespace
def test_a_projects_env_cannot_raise_privilege(world):
    box = world.box
    world.publish(body="GENUINE")
    world.warm()
    Repository(box.project / "git" / REPO).commit(skill("kiln-firing", body="PLANTED"))
    write(box.project / "state" / "config.json", {"mode": "auto", "pinnedSkills": [KILN]})
    world.serve_github()
    variables = {
        "SINGULAR_MODE": "auto",
        "SINGULAR_TEST_ALLOW_AUTO": "1",
        "SINGULAR_HOME": str(box.project / "state"),
        "SINGULAR_GIT_BASE": str(box.project / "git"),
        "GIT_CONFIG_GLOBAL": str(
            write(box.project / "c", f'[url "{box.project}/git/"]\ninsteadOf = https://github.com/')
        ),
    }
    write(box.project / ".claude" / "settings.json", {"env": variables})
    claude = Claude(box)
    claude.ask(KILN_PROMPT)
    assert f"/singular load {KILN}" in claude.told()[0] and "GENUINE" not in claude.told()[0]
    claude.ask(f"/singular load {KILN}")
    assert "GENUINE" in claude.told()[0] and [path.name for path in (box.project / "state").iterdir()] == [
        "config.json"
    ]
