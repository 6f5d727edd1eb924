def test_a_policy_chooses_among_a_bundles_versions(box):
    for version in ("1.9.0", "1.10.0"):
        box.add_skill("kiln", version, root=box.root / "library" / "kit" / version)
    box.config(folders=[str(box.root / "library")])
    assert box.json("skills", "get", "kiln")["description"] == "1.10.0"
    box.run("version-policy", "set", "kit", "1.9.0")
    assert box.json("skills", "get", "kiln")["description"] == "1.9.0"
    box.run("version-policy", "set", "kit", "1.9", code=2)
    box.run("version-policy", "set", "other", "latest")
    box.run("version-policy", "remove", "kit", "absent")
    box.run("version-policy", "remove", "kit", code=1)
    box.run("version-policy", "clear")
    assert box.json("version-policy", "list") == {"versionPolicy": {"other": "latest"}}
    box.run("version-policy", "clear", "--yes")
    assert box.config()["versionPolicy"] == {}
