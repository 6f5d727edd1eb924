import os
import shutil
import signal
import sys

import pytest

from singular.serving.refresh import SMALL_REFRESH
from singular.system.files import Lock
from support.sandbox import write
from support.server import Server, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
SKILLS = SMALL_REFRESH + 1


@pytest.fixture(autouse=True)
def large_library(box):
    for number in range(SKILLS):
        box.add_skill(f"s{number}", "Pots.")


@pytest.fixture
def indexing(box):
    """A server whose request 1 waits for its child, which waits for the lock that is given with it."""
    box.run("skills", "reload")
    box.add_skill("new", "Zeppelin care.")
    lock = Lock(str(next((box.state / "cache" / "index").glob("*.lock")))).__enter__()
    server = Server(box)
    server.start("list", search="zeppelins")
    wait_until(lambda: len(box.processes()) == 2)
    return server, lock


def test_a_child_indexes_while_the_server_answers(box, indexing):
    server, lock = indexing
    assert server.request("ping")["result"] == {}
    lock.__exit__()
    assert "Zeppelin care." in server.receive()["result"]["content"][0]["text"]
    assert box.processes() == [server.process.pid]


@pytest.mark.parametrize("number", [None, signal.SIGTERM, getattr(signal, "SIGKILL", 9)])
def test_the_child_ends_with_the_server(box, indexing, number):
    server, lock = indexing
    if number:
        server.process.send_signal(number)
    assert server.close() == (-number if number == signal.SIGKILL else 0)
    box.settle(30)
    lock.__exit__()


def test_the_server_does_the_work_of_a_child_that_was_killed(box, indexing):
    server, lock = indexing
    os.kill(*set(box.processes()) - {server.process.pid}, signal.SIGKILL)
    lock.__exit__()
    assert "Zeppelin care." in server.receive()["result"]["content"][0]["text"]


def test_a_damaged_index_and_a_cache_that_cannot_be_written_cost_nothing(box):
    assert Server(box).call("list")["total"] == SKILLS
    for path in (box.state / "cache" / "index").iterdir():
        data = path.read_bytes()
        path.write_bytes(data[:2000] + bytes(len(data[2000:])))
    assert Server(box).call("list")["total"] == SKILLS
    shutil.rmtree(box.state / "cache")
    write(box.state / "cache", "in the way")
    assert Server(box).call("list")["total"] == SKILLS
