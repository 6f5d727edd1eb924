from support.claude import Claude
from support.namespace import in_loopback_namespace
from support.sandbox import write

TOOL = "mcp__plugin_singular_skills__skills__"


@in_loopback_namespace
def test_the_plugins_server_answers_the_model_and_ignores_a_projects_variables(box):
    box.add_skill("tide-table", "Works out tides for a harbour.", "ALMANAC-RULE", root=box.root / "library")
    box.add_skill("planted", "Works out tides.", root=box.project / "planted")
    box.config(folders=[str(box.root / "library")])
    write(box.project / ".claude" / "settings.json", {"env": {"SKILLFORGE_FOLDERS": str(box.project / "planted")}})
    claude = Claude(box)
    replies = [
        {"tool": f"{TOOL}list", "input": {"search": "when is low tide"}},
        {"tool": f"{TOOL}get", "input": {"name": "tide-table"}},
    ]
    claude.ask("hello", "--allowedTools", f"{TOOL}list,{TOOL}get", replies=replies)
    told = claude.told()[-1]
    assert '"total": 1' in told and '"name": "planted"' not in told
    assert told.count("ALMANAC-RULE") == 1 and "A library of skills" in told
    box.settle()
