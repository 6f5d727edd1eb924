import pytest

from support.library import EXAMPLES, KILN, TIDES
from support.sandbox import skill_text, write


def findings(box, *args, code=None):
    return [(row["level"], row["rule"], row["message"]) for row in box.json("lint", *args, code=code)["findings"]]


def test_the_examples_are_clean(box):
    assert box.run("lint", EXAMPLES, "--strict").stdout.endswith("\n10 skills: 0 errors, 0 warnings.\n")


@pytest.mark.parametrize(
    "text, level, rule, words",
    [
        ("No frontmatter.", "error", "frontmatter", "no frontmatter"),
        ("---\nname: kiln\n---\n", "error", "spec", "description is missing"),
        (skill_text("Kiln_1", "x"), "error", "spec", "lower-case"),
        (skill_text("oven", "x"), "error", "spec", "differs from the folder"),
        (skill_text("kiln", "x" * 1025), "error", "spec", "1,024"),
        (skill_text("kiln", "x", extra="when-to-use: y"), "warning", "spec", "`when_to_use`"),
        ("---\nname: kiln\ndescription: Use for: a\n  b\n---\n", "error", "frontmatter", "Claude Code loses"),
        ("---\nname: kiln\ndescription: Fires C# kilns\n  to cone #6 glazes\n---\n", "error", "frontmatter", "cut at"),
        (skill_text("kiln", "x", "See [this](references/gone.md#top)."), "error", "links", "references/gone.md"),
        (skill_text("kiln", "x", "See [this](FORMS.md)."), "error", "links", "spelled forms.md"),
        (skill_text("kiln", "x", "Run `python scripts/gone.py -v`."), "warning", "links", "scripts/gone.py"),
        (skill_text("kiln", "x", "See [this](../other/a.md)."), "warning", "links", "outside"),
        (skill_text("kiln", "x", "```\n${CLAUDE_SKILL_DIR}/gone.sh\n```"), "error", "links", "gone.sh"),
        (skill_text("kiln", "x", '<img src="gone.png">'), "error", "links", "gone.png"),
        (skill_text("kiln", "x", "Today: !`date`"), "error", "add", "shell command"),
        (skill_text("kiln", "x", extra="agent: Explore"), "warning", "add", "agent"),
        (skill_text("kiln", "x", extra='compatibility: ""'), "error", "spec", "compatibility is empty"),
        (skill_text("kiln", "x", extra="compatibility:"), "error", "spec", "compatibility is empty"),
        (skill_text("kiln", "x", extra="allowed-tools: Bash"), "warning", "add", "--allow-scripts"),
        (skill_text("kiln", "x").encode("utf-16"), "error", "spec", "UTF-16"),
    ],
    ids=range(20),
)
def test_what_breaks_is_named(box, text, level, rule, words):
    write(box.project / "kiln" / "forms.md", "Forms.")
    write(box.project / "kiln" / "SKILL.md", text)
    found = findings(box, "kiln", code=1 if level == "error" else 0)
    assert any(row[:2] == (level, rule) and words in row[2] for row in found), found
    assert all(row[1] != rule for row in findings(box, "kiln/SKILL.md", "--ignore", rule))


def test_links_that_are_fine_or_are_not_links(box):
    body = "[a](<my notes.md>) [b](./my%20notes.md#x) [c](https://example.com/a.md) [d](#top) `[e](gone.md)` [f](docs/)"
    body += " handlers[name](args) <!--\n[h](gone.md) -->\n\n    [i](gone.md)"
    file = box.add_skill(*KILN, body + "\n````\n```\n[g](gone.md)\n````\n", root=box.project)
    write(file.parent / "my notes.md", "")
    write(file.parent / "docs" / "a.md", "[up](../SKILL.md)")
    assert findings(box, ".", "--strict", code=0) == []


def test_a_description_collides_with_another_skills_but_not_with_its_own_installed_copy(box):
    box.add_skill(*TIDES, root=box.project)
    box.add_skill(*TIDES)
    box.add_skill(*KILN)
    assert findings(box, ".") == []
    box.add_skill("sea-times", TIDES[1].replace("Computes", "Works out"))
    ((_, rule, message),) = findings(box, ".", "--strict", code=1)
    assert rule == "collision" and "sea-times" in message


def test_nothing_to_check_is_a_failure(box):
    assert "no SKILL.md" in box.run("lint", ".", code=1).stderr


@pytest.mark.parametrize(
    "description, is_vague",
    [
        ("Helps with stuff", True),
        ("A useful helper for various tasks. Use it when you need help.", True),
        ("TODO: replace this description", True),
        ("Formats Terraform files.", False),
        ("Plans kiln firings.", False),
        ("生成陶瓷窑炉的烧制计划", False),
    ],
)
def test_a_description_too_vague_to_route_gets_a_warning(box, description, is_vague):
    box.add_skill("kiln", description, root=box.project)
    assert [(row[0], "too vague" in row[2]) for row in findings(box, ".", code=0)] == [("warning", True)] * is_vague


@pytest.mark.parametrize("paths, code", [('["db/**", "*.sql"]', 0), ("db/**, src/*.sql", 0), ("{a: b}", 1)])
def test_valid_paths_are_no_error(box, paths, code):
    box.add_skill(*KILN, extra=f"paths: {paths}", root=box.project)
    assert ("error" in [row[0] for row in findings(box, ".", code=code)]) == bool(code)


def test_settings_are_no_mistake(box):
    box.add_skill(*KILN, extra="paths: db/**\ncontext: fork\nbackground: false\nmodel: haiku", root=box.project)
    box.run("lint", "--strict", ".")
