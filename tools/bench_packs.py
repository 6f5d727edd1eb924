"""Time packing, importing, syncing and verifying real skills on the built archive (Linux).

python tools/bench_packs.py DATA_FOLDER
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench_hook import peak_megabytes, seconds
from corpus import read_skills

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.sandbox import Sandbox, build_plugin
from support.world import REPO, World

PACKED, VERIFIED = 1000, 100


def measured(box, *args):
    started = time.perf_counter()
    megabytes = peak_megabytes(box.command(*args), box.environment(), box.project)
    return f"{time.perf_counter() - started:.1f} s, {megabytes:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    skills = read_skills(parser.parse_args().data)
    files = {}
    for number, one in enumerate(skills[:PACKED]):
        files[f"skills/s{number}/SKILL.md"] = f"---\nname: s{number}\ndescription: {one['id']}\n---\n{one['text']}"
        files[f"skills/s{number}/references/more.md"] = skills[number + PACKED]["text"]
    with tempfile.TemporaryDirectory() as folder, World(Sandbox(folder, build_plugin(f"{folder}/plugin"))) as world:
        world.repository().commit(files)
        world.box.run("status")
        pack, far = Path(folder) / "skills.zip", world.other_machine(git=False)
        print(f"pack, {PACKED:,} skills: {measured(world.box, 'pack', '-o', pack, REPO)}", flush=True)
        print(f"import, {pack.stat().st_size / 2**20:.1f} MB: {measured(far, 'sources', 'add', pack)}", flush=True)
        added = (far.run("add", f"{REPO}@s{number}", "--scope", "project", code=None) for number in range(PACKED))
        list(zip(range(VERIFIED), (done for done in added if not done.returncode)))
        times = [seconds(far.command("verify"), far.environment(), far.project) for _ in range(10)]
        print(f"{far.run('verify').stdout.strip()} {statistics.median(times):.2f} s")
        (far.project / ".claude").rename(far.root / "moved")
        print(f"sync of the same skills: {measured(far, 'sync', '--yes')}")


if __name__ == "__main__":
    main()
