"""Input far past a limit is refused by name, in a process that could not hold it."""

import json
import os
import resource
import subprocess
import zipfile

import pytest

from support.library import TIDE_PROMPT, TIDES
from support.sandbox import write

pytestmark = pytest.mark.slow
MEMORY_CAP = 400 * 2**20
HUGE = 4 * 2**30


def capped(box, *words, stdin=subprocess.DEVNULL):
    done = subprocess.run(
        box.command(*words),
        stdin=stdin,
        # glibc would otherwise reserve address space for each thread.
        env=box.environment({"MALLOC_ARENA_MAX": "1"}),
        cwd=box.project,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert "internal error" not in done.stderr and "Traceback" not in done.stderr, done.stderr
    return done


def sparse(path, size=HUGE):
    os.truncate(write(path, ""), size)
    return path


@pytest.mark.parametrize(
    "path, words",
    [
        ("home/.claude/singular/config.json", ["mode", "off"]),
        ("home/.claude/singular/pins.json", ["outdated"]),
        ("project/singular.lock", ["verify"]),
        ("project/big", ["route", "--batch", "big"]),
        ("project/big", ["eval", "big"]),
        ("project/big.zip", ["sources", "add", "big.zip"]),
        ("project/big.pyz", ["update", "--check", "--from", "big.pyz"]),
        ("project/big/SKILL.md", ["lint", "big"]),
        ("home/.cursor/mcp.json", ["install", "--cursor"]),
    ],
)
def test_a_huge_file_is_refused_and_left_alone(box, path, words):
    file = sparse(box.root / path)
    done = capped(box, *words)
    assert done.returncode == 1 and "limit" in done.stdout + done.stderr and file.stat().st_size == HUGE


@pytest.mark.parametrize(
    "path, words", [("home/.claude/singular/config.json", ["mode"]), ("project/singular.lock", ["verify"])]
)
def test_deep_nesting_is_refused(box, path, words):
    write(box.root / path, '{"a":' * 200_000)
    assert "nested too deeply" in capped(box, *words).stderr


def test_a_huge_skill_hides_no_other(box):
    box.add_skill(*TIDES)
    sparse(box.skills / "big" / "SKILL.md")
    assert "tide-table" in capped(box, "route", TIDE_PROMPT).stdout


def test_a_pack_that_unpacks_to_far_more_than_it_is(box):
    archive = zipfile.ZipFile(box.project / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open(".well-known/agent-skills/index.json", "w") as member:
        for _ in range(MEMORY_CAP >> 20):
            member.write(bytes(2**20))
    assert "limit" in capped(box, "sources", "add", "bomb.zip").stderr


def test_an_endless_line_does_not_stop_the_server(box):
    with sparse(box.root / "requests", MEMORY_CAP).open("ab") as file:
        file.write(b'\n{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n')
    with (box.root / "requests").open("rb") as requests:
        refusal, answer = capped(box, "serve", stdin=requests).stdout.splitlines()
    assert "limit" in refusal and '"result"' in answer


def test_a_transcript_larger_than_memory_is_streamed(box):
    box.add_skill(*TIDES)
    with sparse(box.claude / "projects" / "project" / "one.jsonl", 2 * MEMORY_CAP).open("a") as file:
        print(file=file)
        print(json.dumps({"type": "user", "message": {"content": TIDE_PROMPT}}), file=file)
    assert json.loads(capped(box, "eval", "--history", "--json").stdout)["promptsWithHint"] == 1
