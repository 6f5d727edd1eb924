"""Stress runs on one home: many processes at once, and many in a row."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.library import TIDE_LINE, TIDE_PROMPT, TIDES
from support.server import Server
from support.world import REPO


def write_in_parallel(world, writers):
    """Run `writers` commands at once, beside hooks and a server, and check that no update is lost.

    A quarter each change the config, the pins, the lock and the index. Returns how many hooks ran meanwhile.
    """
    box, each = world.box, range(writers // 4)
    box.add_skill(*TIDES)
    for number in each:
        for kind in ("pinned", "locked"):
            world.publish(f"{REPO}@{kind}-{number}", f"Is {kind}.")
    # With no index at all, a hook on a busy machine may rightly run out of time.
    box.run("skills", "reindex")
    server = Server(box)

    def reindex(number):
        box.add_skill(f"chore-{number}", "Does a chore.")
        box.run("skills", "reindex")

    with ThreadPoolExecutor(writers) as pool:
        work = [pool.submit(reindex, number) for number in each]
        for number in each:
            work.append(pool.submit(box.run, "security", "blacklist", "add", f"unwanted-{number}"))
            work.append(pool.submit(box.run, "load", f"{REPO}@pinned-{number}"))
            work.append(pool.submit(box.run, "add", f"{REPO}@locked-{number}", "--yes", "--scope", "project"))
        hooks = 0
        while not hooks or not all(job.done() for job in work):
            hooks += 1
            reply = box.hook("UserPromptSubmit", f"session-{hooks}", prompt=TIDE_PROMPT)
            assert "tide-table" in json.dumps(reply) and reply["systemMessage"] == TIDE_LINE, reply
            assert "tide-table" in server.names(search="tide")
        for job in work:
            job.result()
    assert sorted(box.config()["blacklist"]) == sorted(f"unwanted-{number}" for number in each)
    assert {f"{REPO}@pinned-{number}" for number in each} <= set(world.pins())
    assert set(json.loads((box.project / "singular.lock").read_text())["skills"]) == {
        f"locked-{number}" for number in each
    }
    assert {f"{kind}-{number}" for kind in ("chore", "locked") for number in each} <= set(server.names())
    box.run("verify")
    assert server.close() == 0
    box.settle()
    return hooks


def _resident_megabytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def soak(world, rounds):
    """Send `rounds` prompts, five a session, and as many server calls. Returns the sizes that must stay bounded."""
    box = world.box
    world.publish()
    box.add_skill(*TIDES, extra="cacheable: true")
    server = Server(box)
    memory = []
    for number in range(rounds):
        prompt = TIDE_PROMPT if number % 5 == 0 else f"make the react form number {number} remember what was typed"
        assert bool(box.prompt(prompt, session=str(number // 5))) is (number % 5 == 0)
        tool = ("list", "get", "invoke")[number % 3]
        arguments = {
            "list": {"search": prompt},
            "get": {"name": TIDES[0]},
            "invoke": {"name": TIDES[0], "input": prompt},
        }
        server.call(tool, **arguments[tool])
        if number in (rounds // 10, rounds - 1):
            memory.append(round(_resident_megabytes(server.process), 1))
    assert server.close() == 0
    box.settle()
    files = [path for path in box.state.rglob("*") if path.is_file()]
    assert box.json("stats")["skills"][0]["named"] == len(range(0, rounds, 5))
    return {
        "server MB, early and at the end": memory,
        "session records": sum(path.parent.name == "sessions" for path in files),
        "state KB without bytecode": sum(path.stat().st_size for path in files if path.parent.name != "runtime")
        // 1024,
        "processes left": len(box.processes()),
    }
