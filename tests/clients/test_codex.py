"""`singular install --codex`, with the real Codex."""

import json
import shutil

from singular.config.context import Context
from singular.hosts import host_named
from singular.library.library import Library
from support.claude import all_text
from support.codex import Codex
from support.namespace import in_loopback_namespace
from support.releases import git
from support.sandbox import skill_text, write

PROMPT = "db was down 47 min last night, need the blameless postmortem writeup"
DESCRIPTION = "Write a blameless postmortem after an outage, with timeline and actions"
SEARCH = "text(JSON.stringify(await tools.mcp__singular__skills__list({search: 'blameless postmortem'})))"


@in_loopback_namespace
def test_the_hint_and_the_tools_reach_the_model(box):
    codex = Codex(box)
    box.config(mode="local")
    write(box.home / ".agents/skills/ops/folder/SKILL.md", skill_text("postmortem-writing", DESCRIPTION))
    box.add_skill("only-for-claude", DESCRIPTION)
    box.run("install", "--codex")
    assert [server["name"] for server in json.loads(codex.cli("mcp", "list", "--json").stdout)] == ["singular"]
    assert "approve" in box.run("doctor").stdout
    codex.approve_hooks()
    assert "approve" not in box.run("doctor").stdout

    codex.ask(PROMPT, [{"type": "custom_tool_call", "name": "exec", "call_id": "call_1", "input": SEARCH}])
    (hint,) = [text for text in map(all_text, codex.requests[0]["input"]) if "[singular] The skill" in text]
    assert '"postmortem-writing"' in hint and "ops/folder/SKILL.md" in hint and "only-for-claude" not in hint
    assert "mcp__singular" in codex.told()[0]
    (answer,) = [item for item in codex.requests[-1]["input"] if item["type"] == "custom_tool_call_output"]
    assert DESCRIPTION in all_text(answer)

    box.run("uninstall", "--codex")
    assert json.loads(codex.cli("mcp", "list", "--json").stdout) == [] and not codex.hooks()


def add_plugins(box, codex):
    market = box.root / "market"
    names = ("from-claude", "native", "disabled")
    listed = [{"name": name, "source": f"./{name}"} for name in names]
    write(market / ".claude-plugin/marketplace.json", {"name": "market", "owner": {"name": "x"}, "plugins": listed})
    write(market / "from-claude/.claude-plugin/plugin.json", {"name": "from-claude", "version": "1.9.0"})
    write(market / "native/.codex-plugin/plugin.json", {"name": "native", "skills": "./own/"})
    write(market / "disabled/.codex-plugin/plugin.json", {"name": "disabled"})
    for folder in ("from-claude/skills", "native/own", "native/skills", "disabled/skills"):
        write(market / folder / "folder" / "SKILL.md", skill_text(folder.partition("/")[2], "In a plugin"))
    codex.cli("plugin", "marketplace", "add", market)
    for name in names:
        codex.cli("plugin", "add", f"{name}@market")
    cached = codex.home / "plugins/cache/market/from-claude"
    shutil.copytree(cached / "1.9.0", cached / "1.10.0")
    codex.call("config/value/write", keyPath="plugins.disabled@market.enabled", value=False, mergeStrategy="upsert")


@in_loopback_namespace
def test_singular_sees_the_skills_that_codex_offers_its_model(box):
    codex = Codex(box)
    repository, box.project = box.project, box.project / "services" / "api"
    own = box.home / ".agents" / "skills"
    folders = (repository, box.project.parent, box.project, box.home, box.root)
    for number, folder in enumerate(folders):
        for kind in ("agents", "codex", "claude"):
            box.add_skill(f"{kind}-{number}", "In a folder", root=folder / f".{kind}" / "skills")
    git(box, repository, "init", "-q")
    write(own / "no-frontmatter" / "SKILL.md", "Only text")
    write(own / "a" / "b" / "SKILL.md", skill_text("nested", "Two folders down"))
    write(
        box.add_skill("explicit", "By name", root=own).parent / "agents/openai.yaml",
        "policy:\n  allow_implicit_invocation: false\n",
    )
    codex.call("skills/config/write", path=str(box.add_skill("off-by-path", "Off", root=own)), enabled=False)
    codex.call("skills/config/write", name=box.add_skill("off-by-name", "Off", root=own).parent.name, enabled=False)
    add_plugins(box, codex)

    codex.ask("hello")
    offered = {(skill["name"], skill["path"]) for skill in codex.skills() if f"- {skill['name']}" in codex.told()[0]}
    library = Library(Context(str(box.project), in_host=False, variables=box.environment()), host_named("codex"))
    library.refresh()
    assert {(skill.name, skill.path) for skill in library.listing() if not skill.excluded} == offered
    assert {"native:own", "from-claude:skills", "nested", "agents-1"} <= dict(offered).keys()
