"""An index is the same whether workers build it, none do, or they fail."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from singular.library.index_workers import FILES_PER_WORKER, worker_count
from support.sandbox import write
from support.server import wait_until

pytestmark = [pytest.mark.archive, pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and CPU affinity")]
FILES = 2 * FILES_PER_WORKER + 30


@pytest.fixture
def library(box):
    if not worker_count(FILES):
        pytest.skip("this machine has one core")
    for number in range(FILES):
        body = f"Topic{number % 17} word{number}.\n" + "```python\neval(text)\n```" * (number % 50 == 0)
        box.add_skill(f"s{number}", f'Use when asked to "fire kiln {number // 2}".', body, root=box.root / "library")
        if number % 40 == 0:
            write(box.root / "library" / f"s{number}-notes" / "notes.md", "No skill.")
    box.config(folders=[str(box.root / "library")])
    box.run("skills", "list")  # Stamps of files that were only just written are not kept.


def reindexing(box, **options):
    return subprocess.Popen(box.command("skills", "reindex"), env=box.environment(), cwd=box.project, **options)


def base_after(box, process):
    assert process.wait(120) == 0
    return max((box.state / "cache" / "index").iterdir(), key=lambda path: path.stat().st_size).read_bytes()


def workers_of(box, process):
    return wait_until(lambda: set(box.processes()) - {process.pid})


@pytest.mark.slow
def test_the_index_does_not_depend_on_the_workers(box, library):
    one_core = {min(os.sched_getaffinity(0))}
    alone = base_after(box, reindexing(box, preexec_fn=lambda: os.sched_setaffinity(0, one_core)))
    assert base_after(box, reindexing(box)) == alone
    process = reindexing(box)
    with suppress(ProcessLookupError):
        os.kill(min(workers_of(box, process)), signal.SIGKILL)
    assert base_after(box, process) == alone


@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", 9)])
def test_workers_end_with_the_command(box, library, number):
    process = reindexing(box)
    workers_of(box, process)
    process.send_signal(number)
    assert process.wait(60) in (130, -signal.SIGKILL)
    box.settle(30)
    assert box.json("skills", "get", "s1")["name"] == "s1"
