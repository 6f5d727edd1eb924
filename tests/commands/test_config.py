import json

import pytest

from singular.config.settings_checks import check_config
from support.sandbox import REPOSITORY, write


def test_each_setting_has_its_value_source_and_what_was_overridden(box):
    box.config(cache={"metadataTtlMs": 5}, folders=["/a"], logging={"level": "warn"})
    report = box.json("config", env={"SKILLFORGE_TTL_MS": "0", "SKILLFORGE_FOLDERS": "/b:/c", "DEBUG": "*"})
    assert [list(row.values()) for row in report["settings"][:5]] == [
        ["metadataTtlMs", "0", "env", "config value 5"],
        ["contentTtlMs", "0", "env"],
        ["folders", "2 folder(s)", "env", "config value 1 folder(s)"],
        ["hermesHome", str(box.home / ".hermes"), "default"],
        ["logLevel", "warn", "config"],
    ]
    assert report["configExists"] and report["lists"] == [{"setting": "folders", "items": ["/b", "/c"]}]
    box.run("config", env={"SKILLFORGE_TTL_MS": "x"}, code=1)
    box.run("config", "nonsense", code=2)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("security.autoAudit", "False", False),
        ("maxlocalskills", "5", 5),
        ("logLevel", "DEBUG", "debug"),
        ("allowlist", "a, 7", ["a", "7"]),
        ("security.auditPatterns", '["a,b"]', ["a,b"]),
    ],
)
def test_values_are_set_as_people_type_them(box, key, typed, value):
    box.run("config", "set", key, typed)
    assert box.json("config", "get", key)["value"] == value
    box.run("config", "unset", key)
    assert box.json("config", "get", key)["source"] == "default"


def test_set_refuses_what_is_wrong_and_fixes_what_was(box):
    before = box.config(maxLocalSkills="many", mine=1)
    assert "whole number" in box.run("config", "set", "maxLocalSkills", "-1", code=2).stderr
    assert "security.allowScripts" in box.run("config", "set", "allowScripts", "true", code=2).stderr
    box.run("config", "set", "mode", "auto", env={"SINGULAR_HOME": box.root / "elsewhere"}, code=1)
    assert box.config() == before
    box.run("config", "set", "maxLocalSkills", "2")
    assert box.run("config", "get", "maxLocalSkills").stdout == "2\n" and box.config()["mine"] == 1


def test_import_joins_lists_keeps_ours_and_leaves_the_original(box):
    theirs = {
        "version": "1.0",
        "folders": [{"path": "/a", "priority": 5, "alias": "x", "note": 1}, {"path": "/ours"}],
        "blacklist": ["b"],
        "security": {"auditTarget": "all", "autoAudit": True},
        "invocation": {"defaultTimeoutMs": 7},
        "cache": {"maxSizeMb": 50},
        "future": {"a": 1},
    }
    source = write(box.home / ".lyupro" / ".skillforge" / "config.json", "\ufeff" + json.dumps(theirs))
    original = source.read_bytes()
    before = box.config(folders=["/ours"], blacklist=["a"], mode="off", invocation={"defaultTimeoutMs": 9})
    preview = box.json("config", "import", "--dry-run")
    assert box.config() == before
    report = box.json("config", "import")
    assert report == {**preview, "dryRun": False}
    assert (report["kept"], report["noEffect"]) == (["invocation.defaultTimeoutMs"], ["cache.maxSizeMb", "future"])
    config = box.config()
    assert config["folders"][1:] == [{**theirs["folders"][0], "enabled": True, "tags": []}]
    assert (config["blacklist"], config["mode"], config["future"]) == (["a", "b"], "off", {"a": 1})
    assert (config["security"]["auditTarget"], config["cache"]) == ("all", {"maxSizeMb": 50})
    assert box.json("config", "import")["imported"] == [] and source.read_bytes() == original


@pytest.mark.parametrize("content", [None, "{,}", '{"version": "2.0"}', '{"folders": 3}'])
def test_import_of_a_missing_or_wrong_file_changes_nothing(box, content):
    path = write(box.root / "theirs.json", content) if content else box.root / "theirs.json"
    assert "theirs.json" in box.run("config", "import", path, code=1).stderr
    assert box.config() == {}


def test_the_example_configs_are_valid():
    paths = list((REPOSITORY / "docs" / "examples" / "configs").glob("*.json"))
    assert paths and all(check_config(json.loads(path.read_text()), "")[1:] == ([], []) for path in paths)


def test_folders_can_be_set_as_plain_paths_which_start_where_they_are_typed(box):
    for folder in (box.project / "here", box.home / "mine"):
        folder.mkdir()
    box.run("config", "set", "folders", "here, ~/mine")
    assert box.json("config")["lists"][0]["items"] == [str(box.project / "here"), str(box.home / "mine")]


def test_add_and_remove_change_one_item(box):
    box.run("config", "add", "security.auditPatterns", "os\\.system{1,2}")
    patterns = box.config()["security"]["auditPatterns"]
    assert patterns[-1] == "os\\.system{1,2}" and "shell=True" in patterns
    box.run("config", "add", "blacklist", "a", "b", "a")
    assert box.json("config", "remove", "blacklist", "a") == {"setting": "blacklist", "value": ["b"], "dropped": ["a"]}
    assert "it holds b" in box.run("config", "remove", "blacklist", "a", code=1).stderr
    assert "not a list" in box.run("config", "add", "mode", "off", code=2).stderr


def test_set_on_a_list_says_what_it_dropped(box):
    assert "Dropped" not in box.run("config", "set", "mutedSkills", "a,b").stdout
    assert "Dropped: a\n" in box.run("config", "set", "mutedSkills", "b,c").stdout
    assert "Dropped: shell=True" in box.run("config", "set", "security.auditPatterns", "rm -rf").stdout


@pytest.mark.parametrize("action", ["set", "add"])
@pytest.mark.parametrize(
    "key, value",
    [
        ("pinnedSkills", "not a reference"),
        ("allowlist", "https://example.com/a b"),
        ("blockedRefs", "a b"),
        ("security.auditPatterns", "(unclosed"),
        ("folders", "gone"),
        ("sources", '{"kind": "git"}'),
        ("mutedSkills", "a\x1bb"),
    ],
)
def test_an_item_that_would_fail_later_is_refused_now(box, action, key, value):
    assert "nothing was changed" in box.run("config", action, key, value, code=2).stderr and box.config() == {}


def test_a_wrong_item_that_is_there_blocks_no_change_and_can_be_removed(box):
    box.config(pinnedSkills=["not a reference"])
    box.run("config", "add", "pinnedSkills", "acme/skills@kiln")
    box.run("config", "remove", "pinnedSkills", "not a reference")
    assert box.config()["pinnedSkills"] == ["acme/skills@kiln"]


def test_a_ca_bundle_must_hold_a_certificate(box):
    assert "not a file" in box.run("config", "set", "caBundle", "ca.pem", code=2).stderr
    (box.project / "ca.pem").write_text("hello")
    assert "no PEM certificate" in box.run("config", "set", "caBundle", "ca.pem", code=2).stderr
