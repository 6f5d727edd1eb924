"""What the skills extension serves and withholds. test_official_sdk.py checks its shapes."""

import hashlib
import shutil

import pytest

from support.sandbox import skill_text, write
from support.server import Server

TIDES = "skill://tide-table"


def names(server, **options):
    return [entry["frontmatter"]["name"] for entry in server.listed_skills(**options)]


def files_of(server, uri):
    entry = server.modern("skills/get", uri=f"{uri}/SKILL.md")["result"]["skill"]
    return [resource["uri"].removeprefix(f"{uri}/") for resource in entry["resources"]]


def refusal(server, method, uri):
    error = server.modern(method, uri=uri)["error"]
    assert error["code"] == -32602, error
    return error["message"]


def test_digests_follow_the_bytes_and_a_read_counts_as_a_use(box):
    path, server = box.add_skill("tide-table", "Tides.", "First."), Server(box)
    for body in ("First.", "Second."):
        box.add_skill("tide-table", "Tides.", body)
        (resource,) = server.listed_skills()[0]["resources"]
        result = server.modern("resources/read", uri=resource["uri"])["result"]
        assert result["contents"] == [
            {"uri": f"{TIDES}/SKILL.md", "mimeType": "text/markdown", "text": path.read_text()}
        ]
        assert resource["digest"] == f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
    assert (result["resultType"], result["ttlMs"], result["cacheScope"]) == ("complete", 0, "private")
    assert box.json("stats")["skills"][0]["usedWithoutHint"] == 1


def test_the_policy_holds_from_the_next_call(box):
    library = box.root / "library"
    box.add_skill("tide-table", "Tides.")
    box.add_skill("manual", "Only when typed.", extra="disable-model-invocation: true")
    box.add_skill("risky", "Runs things.", "```python\neval(text)\n```")
    box.add_skill("tide-table", "A shadowed one.", root=library)
    box.config(folders=[str(library)])
    server = Server(box)
    assert [entry["frontmatter"]["description"] for entry in server.listed_skills()] == ["Tides."]
    assert "audit" in refusal(server, "resources/read", "skill://risky/SKILL.md")
    box.config(blacklist=["tide-*"])
    assert names(server) == []
    for method, uri in (("skills/get", "/SKILL.md"), ("resources/read", "/SKILL.md"), ("resources/directory/read", "")):
        assert "blacklisted" in refusal(server, method, TIDES + uri)


def test_no_uri_reaches_a_file_that_the_tools_withhold(box):
    folder = box.add_skill("tide-table", "Tides.").parent
    for path in (folder / ".env", folder / "node_modules/a.js", box.skills / "secret.md", folder / "notes/a.md"):
        write(path, "SECRET")
    (folder / "link.md").symlink_to(box.skills / "secret.md")
    box.add_skill("inner", "Is blacklisted.", root=folder)
    box.config(blacklist=["**/inner/**"])
    server = Server(box)
    assert files_of(server, TIDES) == ["SKILL.md", "notes/a.md"]
    paths = [".env", "link.md", "inner/SKILL.md", "../secret.md", "%2e%2e/secret.md", "notes//a.md", "notes", "%00", ""]
    for uri in [*(f"{TIDES}/{path}" for path in paths), f"file://{folder}/SKILL.md", "skill://", TIDES, 7, None]:
        refusal(server, "resources/read", uri)
    for uri in (f"{TIDES}/", f"{TIDES}/..", f"{TIDES}/SKILL.md"):
        refusal(server, "resources/directory/read", uri)
    refusal(server, "skills/get", f"{TIDES}/notes/a.md")


def test_a_folder_that_a_model_added_is_not_listed_and_gives_text_only(box):
    write(box.add_skill("tide-table", "Tides.", root=box.root / "library").with_name("notes.md"), "Notes.")
    server = Server(box)
    server.call("configure", action="add_folder", folder=str(box.root / "library"))
    assert names(server) == [] and files_of(server, TIDES) == ["SKILL.md"]
    refusal(server, "resources/read", f"{TIDES}/notes.md")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"SKILL.md": "---\nname: odd\ndescription: Use for: this\n---\n"}, "not valid YAML"),
        ({"SKILL.md": skill_text("Odd_One", "Odd.")}, "its name"),
        ({"SKILL.md": skill_text("odd", "x" * 1025)}, "its description"),
        ({"SKILL.md": "No frontmatter."}, "frontmatter is missing"),
        ({"SKILL.md": skill_text("odd", "Odd.").encode() + b"\xe9"}, "UTF-8"),
        ({"SKILL.md": skill_text("odd", "Odd."), "big.bin": bytes(16 << 20)}, "16 MiB"),
        ({"SKILL.md": skill_text("odd", "Odd."), **{f"{number}.md": "" for number in range(512)}}, "512 files"),
    ],
)
def test_a_skill_that_hosts_would_reject_is_left_out_with_its_cause(box, files, cause):
    for path, content in files.items():
        write(box.skills / "odd" / path, content)
    server = Server(box)
    assert names(server) == [] and cause in refusal(server, "skills/get", "skill://odd/SKILL.md")
    assert server.call("get", name="odd")["name"] == "odd"


def test_a_skill_at_the_limits_is_served(box):
    folder = box.add_skill("tide-table", "Tides.").parent
    for number in range(511):
        write(folder / f"{number}.md", bytes(2 << 20) if not number else "")
    server = Server(box)
    assert len(files_of(server, TIDES)) == 512 and "result" in server.modern("resources/read", uri=f"{TIDES}/0.md")


def test_pages_neither_repeat_nor_skip_a_skill_when_the_library_changes(box):
    for number in range(150):
        box.add_skill(f"s{number:03}", "Does a chore.")
    server = Server(box)
    first = server.modern("skills/list")["result"]
    shutil.rmtree(box.skills / "s000")
    rest = server.modern("skills/list", cursor=first["nextCursor"])["result"]
    assert [one["frontmatter"]["name"] for one in first["skills"] + rest["skills"]] == [f"s{n:03}" for n in range(150)]
    assert len(first["skills"]) == 100 and "nextCursor" not in rest
    assert {server.modern("skills/list", cursor=bad)["error"]["code"] for bad in ("", "100", "é", 3, [])} == {-32602}


def test_a_host_is_not_offered_what_it_has_or_is_hinted(box):
    box.add_skill("own", "The host's own.")
    box.add_skill("tide-table", "Tides.", root=box.root / "library")
    box.config(folders=[str(box.root / "library")])
    assert names(Server(box)) == names(Server(box), client="claude-ai") == ["own", "tide-table"]
    box.add_skill("of-hermes", "That host's own.", root=box.home / ".hermes/skills")
    assert names(Server(box, env={"SINGULAR_HOST": "hermes"}), client="mcp") == ["own", "tide-table"]
    assert names(Server(box), client="claude-code") == ["tide-table"]
    plugins = Server(box, "--plugin")
    assert names(plugins) == [] and files_of(plugins, TIDES) == ["SKILL.md"]
    write(box.state / "config.json", "{")
    assert plugins.modern("skills/get", uri=f"{TIDES}/SKILL.md")["error"]["code"] == -32603
