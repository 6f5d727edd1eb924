def test_a_folder_is_added_renamed_switched_and_removed(box):
    (box.home / "mes dossiers é").mkdir()
    path = str(box.home / "mes dossiers é")
    box.run("folders", "add", "~/mes dossiers é/", "--alias", "Team/Core", "--priority", "-5", "--tags", "a, b,")
    entry = {"path": path, "priority": -5, "enabled": True, "tags": ["a", "b"], "alias": "team/core"}
    assert "Already" in box.run("folders", "add", path).stdout
    assert box.json("folders", "list", "--tag", "b") == {"folders": [entry]}
    assert box.json("folders", "list", "--tag", "c") == {"folders": []}
    box.run("folders", "rename", "TEAM/core", "x")
    box.run("folders", "disable", "x")
    assert box.json("folders", "list") == {"folders": [{**entry, "alias": "x", "enabled": False}]}
    box.run("folders", "enable", path)
    assert box.config()["folders"][0]["enabled"]
    box.run("folders", "remove", "x")
    assert box.config()["folders"] == []


def test_refusals_have_their_exit_codes_and_change_nothing(box):
    box.run("folders", "add", box.home, "--alias", "taken")
    before = box.config()
    box.run("folders", "add", box.root / "missing", code=1)
    for alias in ("taken", "a--b", "-a", ""):
        box.run("folders", "add", box.root, f"--alias={alias}", code=2)
    box.run("folders", "remove", "unknown", code=1)
    box.run("folders", "add", "", code=2)
    assert "--yes" in box.run("folders", "reset").stdout
    assert box.config() == before
    box.run("folders", "reset", "--yes")
    assert box.config()["folders"] == []


def test_adding_a_plugins_folder_hints_at_the_duplicate(box):
    folder = box.claude / "plugins" / "cache" / "market" / "kit"
    folder.mkdir(parents=True)
    assert "kit@market" in box.run("folders", "add", folder).stdout
