import pytest


@pytest.mark.parametrize(("group", "key"), [("blacklist", "blacklist"), ("audit-exceptions", "auditExceptions")])
def test_lists_are_added_to_removed_from_and_cleared(box, group, key):
    box.run("security", group, "add", "a", "b", " a ")
    box.run("security", group, "add", "b", "c")
    box.run("security", group, "remove", "a", "absent")
    box.run("security", group, "remove", "absent", code=1)
    box.run("security", group, "clear")
    assert box.json("security", group, "list") == {key: ["b", "c"]}
    box.run("security", group, "clear", "--yes")
    assert box.json("security", group, "list") == {key: []}


def test_the_three_kinds_of_blacklist_hold_with_no_reindex(box):
    for name in ("exact", "wiki-a", "kept"):
        box.add_skill(name, "Pots.")
    box.add_skill("nested", "Pots.", root=box.skills / "hub")
    assert box.json("skills", "list")["total"] == 4
    box.run("security", "blacklist", "add", "exact", "wiki-*", "**/hub/**")
    assert [skill["name"] for skill in box.json("skills", "list")["skills"]] == ["kept"]
    kinds = [line.split()[1] for line in box.run("security", "blacklist", "list").stdout.splitlines()]
    assert kinds == ["KIND", "exact", "name-glob", "path-glob"]


def test_the_audits_target_and_exceptions_hold_with_no_reindex(box):
    box.add_skill("prose", "Pots.", "Never call eval(x).", root=box.root / "library")
    box.config(folders=[str(box.root / "library")])
    assert (box.run("security", "audit-target").stdout, box.json("skills", "list")["total"]) == ("scripts\n", 1)
    box.run("security", "audit-target", "all")
    assert box.json("skills", "list")["total"] == 0
    box.run("security", "audit-exceptions", "add", "prose")
    assert box.json("skills", "list")["total"] == 1
    box.run("security", "audit-target", "some", code=2)


def test_an_invalid_pattern_is_named(box):
    box.config(security={"auditPatterns": ["("]})
    assert box.json("security", "audit-patterns", "list") == {"auditPatterns": ["("]}
    assert "not a regular expression" in box.run("skills", "list").stderr
