import shutil

import pytest

from singular.library.root_index import LARGE_INDEX
from singular.serving.live_library import SMALL_LIBRARY
from support.sandbox import write
from support.server import Server, wait_until


def test_files_and_settings_count_from_the_next_call(box):
    library = box.root / ".dotted" / "library"
    box.add_skill("own", "Pots.")
    server = Server(box)
    assert server.names() == ["own"]
    box.add_skill("deep", "Old words.", "```py\nlaunch()\n```", root=library / "a" / "b")
    box.config(folders=[str(library)])
    assert server.names() == ["deep", "own"]
    box.add_skill("deep", "Zeppelin care.", "```py\nlaunch()\n```", root=library / "a" / "b")
    assert server.names(search="zeppelins") == ["deep"]
    box.config(security={"auditPatterns": ["launch"]})
    assert server.names() == ["own"]
    write(box.claude / "settings.json", {"skillOverrides": {"own": "off"}})
    assert server.names() == []
    box.add_skill("local", "Pots.", root=box.project / ".claude" / "skills")
    assert server.names() == ["local"]


def test_a_large_library_is_followed_too(box):
    for number in range(SMALL_LIBRARY + 1):
        box.add_skill(f"s{number}", "Pots.")
    server = Server(box)
    assert server.call("list")["total"] == SMALL_LIBRARY + 1
    shutil.rmtree(box.skills / "s1")
    assert server.call("list")["total"] == SMALL_LIBRARY
    box.add_skill("s0", "Zeppelin care.")
    assert server.call("get", name="s0")["description"] == "Zeppelin care."
    box.add_skill("s2", "Balloon care.")
    wait_until(lambda: server.names(search="balloons") == ["s2"])


@pytest.mark.slow
def test_a_first_search_of_a_very_large_library_sees_edits_and_additions(box):
    for number in range(LARGE_INDEX):
        box.add_skill(f"s{number}", "Pots.", root=box.skills / "group")
    assert Server(box).names(search="zeppelins") == []
    box.add_skill("s7", "Zeppelin care.", root=box.skills / "group")
    assert Server(box).names(search="zeppelins") == ["s7"]
    box.add_skill("new", "Balloon care.", root=box.skills / "group")
    assert Server(box).names(search="balloons") == ["new"]


def test_with_the_watcher_off_a_reload_finds_what_is_new(box):
    box.config(watcher={"enabled": False})
    box.add_skill("old", "Pots.")
    server = Server(box)
    server.names()
    box.add_skill("new", "Pots.")
    assert server.names() == ["old"]
    assert server.call("reload") == {"loaded": 2, "added": ["new"], "removed": [], "errors": []}


def test_a_reload_of_one_folder_reports_that_folder_and_hides_no_other(box):
    one, two, missing = box.root / "one", box.root / "two", box.root / "missing"
    box.add_skill("a", "Pots.", root=one)
    box.add_skill("b", "Pots.", root=two)
    box.config(folders=[str(one), str(two), str(missing)])
    server = Server(box)
    scope = {"folder": str(one), "scanned": 1}
    assert server.call("reload", folder=str(one)) == {
        "loaded": 2,
        "added": ["a"],
        "removed": [],
        "errors": [],
        "scope": scope,
    }
    assert server.names() == ["a", "b"]
    shutil.rmtree(two / "b")
    write(two / "bad" / "SKILL.md", b"\0\1")
    assert server.call("reload", folder=str(one))["removed"] == []
    report = server.call("reload")
    assert report["removed"] == ["b"]
    assert [error["path"] for error in report["errors"]] == [str(missing), str(two / "bad" / "SKILL.md")]
    assert server.refusal("reload", folder=str(box.root)).startswith("reload: ")


def test_a_damaged_or_deleted_cache_costs_a_running_server_nothing(box):
    box.add_skill("kiln", "Fires pots.")
    server = Server(box)
    server.names()
    for path in (box.state / "cache" / "index").iterdir():
        path.write_bytes(b"junk")
    assert server.names(search="firing a pot") == ["kiln"]
    shutil.rmtree(box.state / "cache")
    box.add_skill("wheel", "Throws pots.")
    assert server.names() == ["kiln", "wheel"]
