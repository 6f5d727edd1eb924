"""Time the MCP server and `skills list --search` on the built archive (Linux).

    python tools/bench_server.py DATA_FOLDER [--skills 10000] [--calls 10000] [--keep FOLDER]

The library is the data's skills, repeated under new names; the searches are its typical prompts.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from corpus import read_prompts, read_skills

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from singular.system.files import Lock
from support.sandbox import Sandbox, build_plugin, write
from support.server import Server, add_script_skill

STARTS = 11


def timed(action, *args, **options):
    started = time.perf_counter()
    action(*args, **options)
    return time.perf_counter() - started


def summary(seconds):
    ordered = sorted(seconds)
    median, high = statistics.median(ordered), ordered[int(len(ordered) * 0.95)]
    return f"median {median * 1000:.1f} ms, 95th percentile {high * 1000:.1f} ms, best {ordered[0] * 1000:.1f} ms"


def memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    now, peak = (int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024 for field in ("VmRSS", "VmHWM"))
    return f"{now:.0f} MB, peak {peak:.0f} MB"


def fill(library, data, size):
    skills = read_skills(data)
    names = [f"{skills[n % len(skills)]['id']}-{n // len(skills)}" for n in range(size)]
    texts = [
        re.sub(r"(?m)^name:.*", f"name: {name}", skills[n % len(skills)]["text"], count=1)
        for n, name in enumerate(names)
    ]
    for name, text in zip(names, texts):
        if not (library / name).exists():
            write(library / name / "SKILL.md", text)
    print(f"{size:,} skills of {statistics.mean(map(len, texts)) / 1000:.1f} KB on average")
    time.sleep(0.1)


def measure_cold(box, prompts):
    """The first answers in a new home, with no index and no bytecode."""
    started, server = time.perf_counter(), Server(box)
    server.start("list", search=prompts[0])
    server.request("server/discover")
    print(f"no index: handshake {(time.perf_counter() - started) * 1000:.0f} ms", end="")
    first = json.loads(server.receive(900)["result"]["content"][0]["text"])
    print(f", first search {time.perf_counter() - started:.1f} s (provisional: {'provisional' in first})", end="")
    print(f", then get {timed(server.call, 'get', name=first['skills'][0]['name']):.1f} s", end="")
    server.start("list", search=prompts[0], cursor=first.get("cursor", "0"))
    server.receive(900)
    print(f", exact search at {time.perf_counter() - started:.1f} s, then {memory(server)}")
    server.close()


def hits(server, rows):
    """How often a right skill comes first, and among the first five different ones; and each search's time."""
    first, in_five, seconds = 0, 0, []
    for row in rows:
        started = time.perf_counter()
        found = list(dict.fromkeys(name.rpartition("-")[0] for name in server.names(search=row["prompt"])))
        seconds.append(time.perf_counter() - started)
        first += not set(row["gold"]).isdisjoint(found[:1])
        in_five += not set(row["gold"]).isdisjoint(found[:5])
    server.close()
    return f"of {len(rows)}, right skill first {first}, in five {in_five}; {summary(seconds)}"


def measure_provisional(box, rows):
    """Holding the index's lock keeps a server's answers provisional."""
    print(f"exact: {hits(Server(box), rows)}")
    lock = next((box.state / "cache" / "index").glob("*.lock"))
    head = lock.with_suffix("").rename(box.root / "head")
    with Lock(str(lock)):
        print(f"provisional: {hits(Server(box), rows)}")
    head.rename(lock.with_suffix(""))


def measure_starts(box, prompts):
    firsts, exits = [], []
    for prompt in prompts[:STARTS]:
        started, server = time.perf_counter(), Server(box)
        server.request("server/discover")
        server.call("list", search=prompt)
        firsts.append(time.perf_counter() - started)
        exits.append(timed(server.close))
    print(f"spawn to first search result: {summary(firsts)}\nend of input to exit: {summary(exits)}")
    listings = [timed(box.run, "skills", "list", "--json", "--search", prompt) for prompt in prompts[:STARTS]]
    print(f"skills list --search: {summary(listings)}")


def paused(server, prompt):
    time.sleep(0.6)
    return timed(server.text, "list", search=prompt)


def measure_warm(box, prompts, calls):
    server = Server(box)
    names = server.names()
    print(f"warm search: {summary([timed(server.text, 'list', search=prompt) for prompt in prompts])}")
    print(f"search after a pause, which checks every file: {summary([paused(server, each) for each in prompts[:9]])}")
    print(f"server: {memory(server)}; default list: {len(server.text('list')):,} characters")
    for number in range(calls):
        tool = ("list", "get", "invoke")[number % 3]
        server.text(tool, search=prompts[number % len(prompts)], name=names[number % len(names)], input=str(number))
    print(f"after {calls:,} more calls: {memory(server)}; log {len(box.log()):,} bytes")
    box.config(security={"allowScripts": True})
    add_script_skill(box, "pause", 'sleep "$SKILLFORGE_INPUT"', file="pause.sh")
    print(f"a script: {summary([timed(server.call, 'invoke', name='pause', input='0') for _ in range(30)])}")
    server.start("invoke", name="pause", input="600")
    time.sleep(0.5)
    print(f"after changes to config and files: {memory(server)}")
    print(f"end of input to exit, with a script running: {timed(server.close) * 1000:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--skills", type=int, default=10_000)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--provisional", type=int, default=100, help="how many provisional searches to compare")
    parser.add_argument("--keep", type=Path, help="write the library here, to reuse it in later runs")
    args = parser.parse_args()
    rows = read_prompts(args.data, "typical-dev")
    prompts = [row["prompt"] for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        box = Sandbox(Path(scratch) / "box", build_plugin(Path(scratch) / "plugin"))
        library = (args.keep or box.root / "library").resolve()
        fill(library, args.data, args.skills)
        box.config(folders=[str(library)])
        try:
            measure_cold(box, prompts)
            measure_provisional(box, [row for row in rows if row["gold"]][: args.provisional])
            measure_starts(box, prompts)
            measure_warm(box, prompts, args.calls)
        finally:
            box.close()


if __name__ == "__main__":
    main()
