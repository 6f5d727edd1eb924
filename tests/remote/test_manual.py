"""The commands of docs/teams.md and docs/air-gap.md, as they are written there."""

import re
import shutil
import subprocess

import pytest

from support.claude import Claude
from support.namespace import in_loopback_namespace
from support.repositories import GitServer, Repository, skill
from support.sandbox import REPOSITORY, write
from support.world import KILN_DESCRIPTION, KILN_PROMPT, contents

CHECKLIST = "Walks through the release checklist: changelog, tag, smoke tests and announcement."


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", (REPOSITORY / "docs" / page).read_text(), re.S | re.M)


def run(box, script, **variables):
    write(box.root / "bin" / "singular", f'#!/bin/sh\nexec python3 {box.archive} "$@"\n').chmod(0o755)
    options = {"env": box.environment(variables), "cwd": box.project, "stdin": subprocess.DEVNULL}
    done = subprocess.run(["/bin/sh", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_page_for_teams(world):
    box, mate = world.box, world.other_machine()
    repository = Repository(box.root / "company/acme/playbooks")
    repository.commit(skill("release-checklist", CHECKLIST, "Tag it."))
    server = world.enter_context(GitServer(box.root / "company", login="jo:secret"))
    for machine in (box, mate):
        write(machine.home / ".git-credentials", server.url.replace("//", "//jo:secret@") + "\n")
        rewrite = f'[url "{server.url}/"]\ninsteadOf = https://git.example.com/'
        write(machine.home / ".gitconfig", f"[credential]\nhelper = store\n{rewrite}\n")
        run(machine, "git init -q")
    sources, locking, syncing, checking, updating = blocks("teams.md")
    assert "Tag it." in run(box, sources + locking)
    shutil.copy(box.project / "singular.lock", mate.project)
    assert "1 skill verified" in run(mate, sources + syncing)
    assert run(mate, checking).endswith("1 skill verified.\n1 current\n")
    repository.commit(skill("release-checklist", CHECKLIST, "Sign the tag."))
    assert "+Sign the tag." in run(mate, updating)
    assert b"Sign the tag." in contents(mate.project / ".claude")["skills/release-checklist/SKILL.md"]


@in_loopback_namespace
def test_two_files_cross_the_air_gap_and_the_real_claude_code_gets_a_suggestion_and_a_load(world):
    world.publish("anthropics/skills@frontend-design", "Gives a landing page a distinctive design.")
    world.publish("vercel-labs/agent-skills@kiln-firing", KILN_DESCRIPTION, "CARRIED ACROSS")
    world.box.add_skill("release-checklist", CHECKLIST, root=world.box.project / "our-skills")
    connected, far_side = blocks("air-gap.md")
    sha256 = run(world.box, connected).split()[-1]
    far = world.other_machine(git=False)
    far.env = {name: value for name, value in far.env.items() if not name.startswith("SINGULAR_")}
    claude = Claude(far)
    for carried in (world.box.archive, world.box.project / "skills.zip"):
        shutil.copy(carried, far.project)
    run(far, far_side, SHA256=sha256)
    shutil.rmtree(far.project), far.project.mkdir()
    claude.ask(KILN_PROMPT, inline=False)
    assert "/singular load vercel-labs/agent-skills@kiln-firing" in claude.told()[0]
    claude.ask("/singular load vercel-labs/agent-skills@kiln-firing", inline=False)
    assert "CARRIED ACROSS" in claude.told()[0] and "via skills" in claude.told()[0]
