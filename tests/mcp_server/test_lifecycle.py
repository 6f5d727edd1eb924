import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from singular.system.files import Lock
from support.sandbox import write
from support.server import Server, add_script_skill, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
SPAWNS_A_DAEMON = """import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
time.sleep(600)
"""


def script_processes(box):
    """Scripts have no HOME, so they are found by their path."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found.append(path.read_bytes().decode(errors="replace"))
    return [line for line in found if str(box.skills) in line]


@pytest.fixture(params=[True, False], ids=["sandbox if there is one", "no sandbox"])
def busy(box, request):
    """A server whose request 1 runs a script that ignores SIGTERM and has started a daemon."""
    box.config(security={"allowScripts": True, "sandboxScripts": request.param})
    add_script_skill(box, "slow", SPAWNS_A_DAEMON)
    server = Server(box)
    server.start("invoke", name="slow")
    wait_until(lambda: sum("bwrap" not in line for line in script_processes(box)) >= 2)
    return server


def assert_nothing_is_left(box):
    wait_until(lambda: not script_processes(box))
    box.settle()
    assert not list((box.root / "tmp").iterdir())


def test_a_slow_script_blocks_nothing_and_can_be_cancelled(box, busy):
    assert busy.names() == ["slow"]
    busy.write({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})
    wait_until(lambda: not script_processes(box))
    assert busy.request("ping")["result"] == {}
    assert busy.close() == 0


def test_end_of_input_in_the_middle_of_a_call_leaves_nothing(box, busy):
    assert busy.close() == 0
    assert_nothing_is_left(box)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_a_signal_leaves_nothing(box, busy, number):
    busy.process.send_signal(number)
    assert busy.process.wait(30) == (-number if number == signal.SIGKILL else 0)
    assert_nothing_is_left(box)


@pytest.mark.parametrize("sandbox", [True, False])
def test_a_timeout_ends_the_whole_tree(box, sandbox):
    box.config(security={"allowScripts": True, "sandboxScripts": sandbox})
    add_script_skill(box, "slow", SPAWNS_A_DAEMON, "timeoutMs: 700")
    result = Server(box).call("invoke", name="slow")
    assert (result["ok"], result["output"], result["error"]) == (False, "", "timeout")
    assert not script_processes(box)


def test_a_daemon_does_not_outlive_a_script_that_succeeds(box):
    box.config(security={"allowScripts": True, "sandboxScripts": False})
    add_script_skill(
        box, "quick", "import os, time\nif not os.fork():\n    os.setsid(); time.sleep(600)\nprint('done')"
    )
    assert Server(box).call("invoke", name="quick")["output"] == "done\n"
    assert not script_processes(box)


def test_it_stops_with_input_closed_from_the_start(box):
    assert box.run("serve").stdout == ""
    closed = subprocess.run(
        ["sh", "-c", '"$@" <&-', "-", *box.command("serve")],
        env=box.environment(),
        cwd=box.project,
        stdout=subprocess.PIPE,
    )
    assert (closed.returncode, closed.stdout) == (0, b"")


def test_requests_that_came_before_end_of_input_are_answered(box):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert len(json.loads(box.run("serve", stdin=json.dumps(request)).stdout)["result"]["tools"]) == 5


def test_it_stops_when_its_parent_dies_although_input_stays_open(box):
    start = "import subprocess, sys; subprocess.Popen(sys.argv[1:]).wait()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-c", start, *box.command("serve")]
    with subprocess.Popen(command, env=box.environment(), cwd=box.project, **pipes) as parent:
        parent.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        parent.stdin.flush()
        assert parent.stdout.readline()
        parent.kill()
        box.settle(30)


def test_it_stops_quietly_when_nobody_reads_its_output(box):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(box.command("serve"), env=box.environment(), cwd=box.project, **pipes) as server:
        server.stdout.close()
        server.stdin.write(b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
        server.stdin.flush()
        assert (server.wait(30), server.stderr.read()) == (0, b"")


def test_it_answers_and_stops_while_a_call_waits_for_the_index(box):
    box.add_skill("kiln", "Pots.")
    box.run("skills", "reload")
    box.add_skill("wheel", "Pots.")
    with Lock(str(next((box.state / "cache" / "index").glob("*.lock")))):
        server = Server(box)
        server.start("list")
        assert server.request("server/discover")["result"]["supportedVersions"]
        assert server.close() == 0
    assert "not answered: 1" in server.errors.read_text()


def test_an_idle_timeout_set_while_it_runs_stops_it(box):
    server = Server(box)
    assert server.names() == []
    box.config(lifecycle={"idleTimeoutMs": 100})
    assert server.process.wait(30) == 0


def test_a_running_script_is_not_idleness(box):
    box.config(security={"allowScripts": True}, lifecycle={"idleTimeoutMs": 1000, "supervisorIntervalMs": 20})
    add_script_skill(box, "nap", "sleep 1.5; echo awake", file="nap.sh")
    assert Server(box).call("invoke", name="nap")["output"] == "awake\n"


def test_a_bad_config_stops_a_plain_server_but_the_plugins_waits_for_a_fix(box):
    write(box.state / "config.json", "{")
    assert "config.json" in box.run("serve", code=1).stderr
    server = Server(box, "--plugin")
    assert "config.json" in server.refusal("list")
    write(box.state / "config.json", "{}")
    assert server.names() == []


def test_bad_flags_and_variables_have_their_exit_codes(box):
    box.run("serve", "--nonsense", code=2)
    box.run("serve", "indexer", code=2)
    assert "SKILLFORGE_TTL_MS" in box.run("serve", env={"SKILLFORGE_TTL_MS": "soon"}, code=1).stderr


def test_it_carries_on_after_bad_json_and_answers_batches_where_the_revision_has_them(box):
    server = Server(box)
    server.write(b"{nope")
    assert server.receive()["error"]["code"] == -32700
    server.request("initialize", protocolVersion="2025-03-26")
    call = {"jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": {"name": "skills__list"}}
    server.write([{"jsonrpc": "2.0", "id": "a", "method": "ping"}, {"jsonrpc": "2.0", "method": "note"}, call])
    assert [response["id"] for response in server.receive()] == ["a", "b"]


def test_a_client_that_never_reads_is_soon_not_read_either(box):
    box.add_skill("long", "Fills the pipe.", "word " * 100_000)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    server = subprocess.Popen(box.command("serve"), env=box.environment(), cwd=box.project, **pipes)
    sent = []

    def send():
        for number in range(12):
            params = {"name": "skills__get", "arguments": {"name": "long"}, "_meta": {"pad": "x" * 7_000_000}}
            call = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
            server.stdin.write(json.dumps(call).encode() + b"\n")
            sent.append(number)

    threading.Thread(target=send, daemon=True).start()
    # One call is being answered, one waits, and one is in the reader's hands.
    wait_until(lambda: len(sent) >= 3)
    time.sleep(1.5)
    assert len(sent) == 3
    with open(server.stdout.fileno(), "rb", closefd=False) as answers:
        assert [json.loads(answers.readline())["id"] for _ in range(12)] == list(range(12))
