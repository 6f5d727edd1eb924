"""Each real client finds what `add --host` installed for it, as the copy and as a link, in both scopes."""

import pytest

from support.agents import Copilot, Gemini, Hermes, OpenCode, Pi, Qwen
from support.claude import Claude
from support.codex import Codex
from support.namespace import in_loopback_namespace
from support.releases import git
from support.repositories import skill
from support.world import REPO


@pytest.fixture(params=[Gemini, Copilot, OpenCode, Hermes, Pi, Qwen, Codex], ids=lambda kind: kind.__name__)
def kind(request):
    return request.param


@pytest.fixture(params=["usual", "moved"])
def home(request):
    return request.param


@pytest.mark.usefixtures("kind", "home")
@in_loopback_namespace
def test_a_host_lists_what_was_added_for_it(world, kind, home):
    box, agent, host = world.box, kind(world.box), kind.__name__.lower()
    scopes = ["user"] if kind is Hermes else ["user", "project"]
    names = [f"{scope}-{form}" for scope in scopes for form in ("copy", "link")]
    world.publish_many([*names, "not-for-it"])
    git(box, box.project, "init", "-q")
    if home == "moved" and kind is Codex:
        box.env["CODEX_HOME"] = agent.home.rename(box.root / "moved")
    elif home == "moved":
        agent.move_home(box.root / "moved")
    for scope in scopes:
        box.run("add", f"{REPO}@{scope}-copy", "--scope", scope, "--host", host)
        box.run("add", f"{REPO}@{scope}-link", "--scope", scope, "--host", "claude", host)
    box.run("add", f"{REPO}@not-for-it")
    listed = str(agent.skills()) if kind is Codex else agent.ask("hello", *agent.allow)[0]
    assert [name for name in [*names, "not-for-it"] if name in listed] == names + ["not-for-it"] * (kind is OpenCode)


@in_loopback_namespace
def test_claude_code_calls_a_linked_skill_and_one_named_in_chinese(world):
    claude = Claude(world.box)
    world.repository().commit({**skill("linked", body="BY A LINK"), **skill("窑炉", body="IN CHINESE")})
    world.box.run("add", f"{REPO}@linked", "--host", "codex")
    world.box.run("add", REPO, "--all")
    assert (world.box.skills / "linked").is_symlink()
    claude.ask("hello", replies=[{"tool": "Skill", "input": {"skill": name}} for name in ("linked", "窑炉")])
    assert "BY A LINK" in claude.told()[-1] and "IN CHINESE" in claude.told()[-1]
