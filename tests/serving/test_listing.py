import json

import pytest

from support.sandbox import skill_text, write
from support.server import Server


def test_a_summary_has_skillforges_shape_and_ordinary_markdown_is_no_skill(box):
    library = box.root / "library"
    path = box.add_skill("kiln", "Fires pots.", extra="tags: clay, heat", root=library)
    write(path.parent / "notes.md", "# Notes")
    write(library / "README.md", "# Read me")
    box.config(folders=[str(library)])
    server = Server(box)
    summary = {"name": "kiln", "description": "Fires pots.", "sourcePath": str(path), "folder": str(library)}
    summary.update(tags=["clay", "heat"], format="claude", formatId="claude", nameSource="frontmatter")
    assert server.text("list") == json.dumps({"skills": [summary], "total": 1}, indent=2)
    assert server.call("reload")["errors"] == []


def test_search_is_ranked_and_still_finds_substrings(box):
    box.add_skill("postmortem", "Writes a blameless review after an outage.", "Start with the timeline.")
    box.add_skill("kubernetes", "Deploys clusters, and can explain an outage.")
    box.add_skill("kiln", "Fires pots.")
    server = Server(box)
    assert server.names(search="we had an outage, I need the blameless writeup") == ["postmortem", "kubernetes"]
    assert server.names(search="timeline") == ["postmortem"]
    assert server.names(search="UBERN") == ["kubernetes"]
    assert server.names(search="xylophone") == []


def test_filters_combine(box):
    one, two = box.root / "one", box.root / "two"
    box.add_skill("a", "Pots.", root=one)
    write(one / "b.md", skill_text("b", "Pots.", extra="persona: potter"))
    box.add_skill("c", "Pots.", root=two)
    box.config(folders=[{"path": str(one), "alias": "first", "tags": ["work"]}, str(two)])
    server = Server(box)
    assert server.names(folder=str(one)) == server.names(folder="first") == server.names(folderTag="work") == ["a", "b"]
    assert server.names(folderTag="work", source="persona", search="pots") == ["b"]
    assert server.names(folder="/nowhere") == server.names(folderTag="play") == []


def test_pages_stay_small_and_cover_every_skill_once(box):
    for number in range(90):
        box.add_skill(f"s{number:02}", '"Quoted" words. ' * (5000 if number == 3 else 50))
    server, names, cursor = Server(box), [], None
    while cursor or not names:
        text = server.text("list", cursor=cursor)
        assert len(text) < 40_000 and json.loads(text)["total"] == 90
        names += [skill["name"] for skill in json.loads(text)["skills"]]
        cursor = json.loads(text).get("cursor")
    assert names == [f"s{number:02}" for number in range(90)]
    first = server.call("list", search="quoted", limit=60)
    rest = server.names(search="quoted", limit=60, cursor=first["cursor"])
    assert sorted([skill["name"] for skill in first["skills"]] + rest) == names
    assert "Invalid cursor" in server.refusal("list", cursor="next")


def test_bad_arguments_are_refused_and_unknown_ones_ignored(box):
    server = Server(box)
    for tool, arguments in [("list", {"limit": 0}), ("list", {"source": "x"}), ("get", {}), ("nothing", {})]:
        assert server.refusal(tool, **arguments).startswith("MCP error -32602:")
    assert server.names(colour="red") == []


def test_skillforge_variables_count_except_in_the_plugins_server(box):
    box.add_skill("from-env", "Pots.", root=box.root / "env")
    variables = {"SKILLFORGE_FOLDERS": box.root / "env"}
    assert Server(box, env=variables).names() == ["from-env"]
    assert Server(box, "--plugin", env=variables).names() == []


def test_codex_is_also_served_its_own_skills(box):
    box.add_skill("claudes", "Pots.")
    box.add_skill("codexs", "Pots.", root=box.home / ".agents" / "skills")
    server = Server(box)
    server.request("initialize", protocolVersion="2025-06-18", clientInfo={"name": "codex-mcp-client"})
    assert server.names() == ["claudes", "codexs"]


@pytest.mark.parametrize("text", ["iln", "KILN FIRES", "s po", "ÉCOLE", "s.", "skill.md"])
def test_a_first_search_finds_the_same_substrings_as_later_ones(box, text):
    box.add_skill("kiln", "Fires pots.")
    box.add_skill("Atelier", "A kiln for the école. It bakes pots.")
    texts = {"kiln": "kiln fires pots.", "Atelier": "atelier a kiln for the école. it bakes pots."}
    server = Server(box)
    first = server.names(search=text)
    assert first == server.names(search=text)
    assert {name for name in texts if text.lower() in texts[name]} <= set(first) and bool(first) == (text != "skill.md")
