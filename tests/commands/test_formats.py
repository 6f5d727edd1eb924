from support.sandbox import write


def test_a_new_format_makes_its_files_skills(box):
    write(box.root / "library" / "My Gem" / "GEM.md", "Text")
    box.config(folders=[str(box.root / "library")])
    box.run("formats", "add", "gem", "--filename", "GEM.md", "--derive-name-from-dir")
    (skill,) = box.json("skills", "list")["skills"]
    assert [skill[key] for key in ("name", "format", "formatId")] == ["my-gem", "custom", "gem"]
    box.run("formats", "add", "gem", "--filename", "X.md", code=2)
    box.run("formats", "disable", "gem")
    assert box.json("skills", "list")["skills"] == []


def test_a_built_in_is_overridden_whole_and_restored_by_remove(box):
    built_in = box.json("formats", "list")["formats"]
    box.run("formats", "remove", "custom", code=1)
    box.run("formats", "disable", "custom")
    assert box.config()["skillFormats"] == [{**built_in[3], "enabled": False}]
    box.run("formats", "remove", "custom")
    assert box.json("formats", "list")["formats"] == built_in


def test_bad_use_is_refused(box):
    box.run("formats", "add", "gem", code=2)
    box.run("formats", "add", "gem", "--filename", "a.md", "--frontmatter-field", "b", code=2)
    box.run("formats", "add", "Bad Id", "--filename", "a.md", code=2)
    box.run("formats", "enable", "unknown", code=1)
    assert box.config() == {}
