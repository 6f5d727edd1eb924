"""Time the hooks with rules, and `eval --history` on a gigabyte of transcripts, with 150 skills (Linux).

python tools/bench_steering.py DATA_FOLDER
"""

import argparse
import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

from bench_hook import fill, measure_hook, peak_megabytes
from corpus import read_conversations, read_prompts

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.sandbox import Sandbox, build_plugin, write

RUNS = 100
TRANSCRIPT_BYTES = 10**9


def measure_rules(box, prompts):
    names, file = sorted(path.name for path in box.skills.iterdir()), box.project / "singular.rules.json"
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(box.project / "src" / "a.py")}}
    print(f"prompt, no rule: {measure_hook(box, prompts, RUNS)}")
    print(f"edit, no path rule: {measure_hook(box, [''], RUNS, 'PreToolUse', **edit)}")
    usual = [{"skill": name, "phrase": f"run {name}", "path": f"{name}/**"} for name in names[:10]]
    write(file, {"version": 1, "rules": usual})
    print(f"prompt, 20 rules: {measure_hook(box, prompts, RUNS)}")
    print(f"edit, 20 rules: {measure_hook(box, [''], RUNS, 'PreToolUse', **edit)}")
    patterns = [f"{'{a,*}' * 5}{'**/*a' * 15}{'*a' * 30}{number}b*a" for number in range(200)]
    write(file, {"version": 1, "rules": [{"skill": names[0], "path": pattern} for pattern in patterns]})
    paths = " ".join(f"{'aaaaaaa/' * 40}{'a' * 100}{number}a" for number in range(80))
    print(f"80 long paths, 200 rules made to be slow: {measure_hook(box, [paths], RUNS)}")
    file.unlink()
    print(f"80 long paths, no rule: {measure_hook(box, [paths], RUNS)}")


def write_transcripts(box, prompts):
    """Half of the bytes in one conversation and the rest in a hundred. Tools' output is most of them."""
    result = {"type": "user", "message": {"content": [{"type": "tool_result", "content": "a line of output\n" * 500}]}}
    turns, ids = itertools.cycle(prompts), itertools.count()
    for number, size in enumerate([TRANSCRIPT_BYTES // 2] + [TRANSCRIPT_BYTES // 200] * 100):
        with write(box.claude / "projects" / "project" / f"{number}.jsonl", "").open("w") as file:
            while file.tell() < size:
                for row in [{"type": "user", "message": {"content": next(turns)}}] + [result] * 10:
                    print(json.dumps({**row, "uuid": str(next(ids)), "cwd": str(box.project)}), file=file)
    return next(ids) // 11


def measure_history(box, prompts):
    count, started = write_transcripts(box, prompts), time.perf_counter()
    megabytes = peak_megabytes(box.command("eval", "--history"), box.environment(), box.project)
    print(f"eval --history, 1 GB with {count:,} prompts: {time.perf_counter() - started:.0f} s, {megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(folder, build_plugin(Path(folder) / "plugin"))
        fill(box, data, 150)
        box.run("skills", "reload")
        measure_rules(box, [row["prompt"] for row in read_prompts(data, "typical-dev")])
        measure_history(box, [row["prompt"] for row in read_conversations(data)])
        box.close()


if __name__ == "__main__":
    main()
