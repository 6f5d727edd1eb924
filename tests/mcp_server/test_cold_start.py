"""What the server answers while its index is being built. Holding the index's lock keeps it so."""

import os
import sys
from contextlib import ExitStack

import pytest

from singular.system.files import Lock
from support.sandbox import write
from support.server import Server, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
POTS = 1010


@pytest.fixture
def building(box):
    """A server that has no index, and the lock that its build will wait for."""
    library = box.root / "library"
    box.add_skill("seed", "Makes the index's lock.", root=library)
    box.config(folders=[str(library)], blacklist=["airship-banned"])
    box.run("skills", "reload")
    lock = next((box.state / "cache" / "index").glob("*.lock"))
    lock.with_suffix("").unlink()
    for number in range(POTS):
        box.add_skill(f"pot-{number}", "Throws pots.", root=library)
    write(box.add_skill("zeppelin", "Inflates an airship.", "Use helium.", root=library).with_name("a.md"), "A.")
    box.add_skill("zeppelin", "An older, shadowed one.", root=library / "kit/1.0.0")
    box.add_skill("airship-banned", "Inflates an airship.", root=library)
    box.add_skill("airship-risky", "Inflates an airship.", "```python\neval(text)\n```", root=library)
    with ExitStack() as held:
        held.enter_context(Lock(str(lock)))
        yield Server(box), held.close


def test_a_search_is_provisional_obeys_the_policy_and_never_passes_for_complete(box, building):
    server, release = building
    result = server.call("list", search="inflate my airship")
    assert [skill["name"] for skill in result["skills"]] == ["zeppelin"]
    assert result["provisional"] is True and "still being built" in result["note"]
    assert "total" not in result and result["cursor"]
    release()
    wait_until(lambda: "provisional" not in server.call("list", search="airship"))
    assert server.call("list", search="inflate my airship") == {"skills": result["skills"], "total": 1}


def test_following_its_cursor_gives_every_exact_result_once(building):
    server, release = building
    result = server.call("list", search="pots", limit=30)
    names = [skill["name"] for skill in result["skills"]]
    release()
    while "cursor" in result:
        result = server.call("list", search="pots", limit=400, cursor=result["cursor"])
        names += [skill["name"] for skill in result["skills"]]
        assert result["total"] == POTS and "provisional" not in result
    assert sorted(names) == sorted(f"pot-{number}" for number in range(POTS))
    assert "Invalid cursor" in server.refusal("list", search="pots", cursor="p00000000-0")


def test_all_but_a_search_is_exact_and_does_not_wait_for_the_index(box, building):
    server, release = building

    def answers():
        invoked = server.call("invoke", name="zeppelin")["output"]
        entry = server.modern("skills/get", uri="skill://zeppelin/SKILL.md")["result"]
        refused = [server.refusal("get", name=name) for name in ("airship-banned", "airship-risky", "zepelin")]
        return server.call("get", name="zeppelin"), server.call("list", limit=2000), invoked, entry, refused

    during = answers()
    assert during[0]["namesakes"] and during[1]["total"] == POTS + 2
    box.add_skill("late", "Came during the build.", root=box.root / "library")
    assert server.call("get", name="late") and server.call("list", search="came during")["provisional"]
    (box.root / "library/late/SKILL.md").unlink()
    release()
    server.call("reload")
    assert answers() == during and "provisional" not in server.call("list", search="pots")


def test_the_build_yields_to_the_users_work(box, building):
    server, _ = building
    server.call("list", search="pots")
    (child,) = set(box.processes()) - {server.process.pid}
    wait_until(lambda: os.getpriority(os.PRIO_PROCESS, child) > os.getpriority(os.PRIO_PROCESS, server.process.pid))
    assert server.close() == 0
    box.settle(30)


def test_a_cancelled_wait_or_a_bad_cursor_holds_up_no_other_call(building):
    server, _ = building
    waiting = server.start("list", search="pots", cursor=server.call("list", search="pots")["cursor"])
    server.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": waiting}})
    assert "Invalid cursor" in server.refusal("list", search="pots", cursor="next")
    assert server.call("get", name="zeppelin")["name"] == "zeppelin"


def test_a_folder_that_is_removed_is_not_waited_for(box, building):
    server, _ = building
    assert server.call("list", search="airship \ud83d")["provisional"]
    box.add_skill("own", "Inflates an airship.")
    box.config(folders=[])
    assert server.call("list", search="airship")["total"] == server.call("reload")["loaded"] == 1


def test_a_reload_after_a_provisional_search_reports_no_change(building):
    server, release = building
    server.call("list", search="pots")
    release()
    assert server.call("reload")["added"] == []


def test_all_folders_share_the_reading_and_their_namesakes_are_settled(box, building):
    server, _ = building
    more = [box.root / f"more-{number}" for number in range(3)]
    for folder in more:
        for number in range(100):
            box.add_skill(f"Jug{number} {folder.name} Expert", "Throws jugs.", root=folder)
    box.add_skill("Blimp Expert", "Moors a dirigible.", root=more[-1])
    box.add_skill("pot-7", "Moors a dirigible, and is shadowed.", root=more[-1])
    box.config(folders=list(map(str, [box.root / "library", *more])))
    assert server.names(search="moor the dirigible") == ["Blimp Expert"]
