import json

from support.sandbox import write


def names(box, *flags, **options):
    return [skill["name"] for skill in box.json("skills", "list", *flags, **options)["skills"]]


def test_list_filters_and_searches(box):
    library = box.root / "my library"
    box.add_skill("kiln", "Fires pots.", root=library)
    box.add_skill("Wheel", "Throws clay.")
    box.config(folders=[{"path": str(library), "alias": "lib", "tags": ["work"]}])
    assert names(box) == ["kiln", "Wheel"]
    assert names(box, "--folder", "LIB") == names(box, "--folder", library) == names(box, "--folder-tag", "work")
    assert names(box, "--search", "how do I fire a pot", "--source", "claude") == ["kiln"]
    assert " lib " in box.run("skills", "list").stdout
    assert str(library) in box.run("skills", "list", "--folder-fmt", "path").stdout
    box.run("skills", "list", "--folder", "nowhere", code=1)
    box.run("skills", code=2)


def test_an_unregistered_folder_is_listed_by_itself_and_no_cache_writes_no_index(box):
    box.add_skill("own", "Pots.")
    box.add_skill("stray", "Pots.", root=box.project / "here")
    assert names(box, "--folder", "here", "--no-cache") == ["stray"]
    assert not (box.state / "cache" / "index").exists()


def test_cwd_brings_in_that_projects_skills(box):
    box.add_skill("theirs", "Pots.", root=box.root / "other" / ".claude" / "skills")
    assert (names(box), names(box, "--cwd", box.root / "other")) == ([], ["theirs"])


def test_every_unused_skill_has_a_cause_and_warnings_are_shown(box):
    write(box.skills / "ferry" / "SKILL.md", "---\nname: ferry\ndescription: Use for: ferry times\n---\n")
    box.add_skill("ferry", "Again.", root=box.root / "library")
    box.add_skill("parked", "Pots.", root=box.root / "off")
    box.add_skill("banned", "Pots.")
    box.config(folders=[str(box.root / "library"), {"path": str(box.root / "off"), "enabled": False}], blacklist=["b*"])
    causes = [skill["excluded"] for skill in box.json("skills", "list", "--skipped")["skills"]]
    assert [cause.split()[0] for cause in causes] == ["blacklisted", "shadowed", "its"]
    assert all(cause in box.run("skills", "list", "--all").stdout for cause in causes)
    assert "invalid YAML" in box.run("skills", "list").stderr
    assert "blacklisted" in box.run("skills", "list", "--verbose").stderr
    assert box.run("skills", "list", "--quiet").stderr == ""


def test_get_gives_one_payload_or_a_batch(box):
    path = box.add_skill("kiln", "Fires \x1b[31mpots.", "Heat \x1b[2Jslowly.")
    write(path.with_name("cones.txt"), "04\n06\n")
    assert box.json("skills", "get", "kiln")["raw"] == path.read_text()
    assert "slowly" in (text := box.run("skills", "get", "kiln").stdout) and "\x1b" not in text
    assert box.run("skills", "get", "kiln", "--file", "cones.txt").stdout == "04\n06\n"
    batch = json.loads(box.run("skills", "get", "kiln,gone", "--json", code=1).stdout)
    assert [skill["name"] for skill in batch["skills"]] == ["kiln"]
    assert batch["errors"] == [{"name": "gone", "message": "Skill not found: gone"}]
    miss = box.run("skills", "get", "kilm", "--json", code=1)
    assert miss.stdout == "" and "did you mean kiln?" in miss.stderr


def test_reload_and_reindex_report_bad_files_and_succeed(box):
    box.add_skill("kiln", "Pots.")
    write(box.skills / "bad" / "SKILL.md", b"\0")
    for action in ("reload", "reindex"):
        text = box.run("skills", action).stdout
        assert "1 skill." in text and "bad/SKILL.md" in text
