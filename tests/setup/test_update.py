import json
import os

import pytest

from singular import __version__
from support.releases import NEWER, NEWEST, OLDER, PAYLOAD, archive_as, git, leftovers, publish, run_archive, version_in
from support.sandbox import write


def versions(box, claude):
    return version_in(box.state / "plugin"), version_in(box.state / "plugin.prev"), claude.registered()[1]


def test_update_keeps_the_previous_payload_and_can_go_back_to_it(box, claude, installed):
    box.run("upgrade", "--from", archive_as(box, NEWER))
    assert claude.calls() == ["marketplace update", "update singular@singular"]
    assert versions(box, claude) == (NEWER, __version__, NEWER)
    assert "Went back" in box.run("update", "--from", "~/.claude/singular/plugin.prev").stdout
    assert versions(box, claude) == (__version__, NEWER, __version__)


@pytest.mark.parametrize("flag", ["--check", "--dry-run", "--json"])
def test_a_check_neither_installs_nor_runs_the_candidate(box, claude, installed, flag):
    ran = box.root / "ran"
    code = f"open({str(ran)!r}, 'w')"
    candidate = archive_as(box, NEWER, {"__main__.py": code, PAYLOAD + "launch.py": code})
    printed = box.run("update", "--from", candidate, flag).stdout
    if flag == "--json":
        assert json.loads(printed) == {"current": __version__, "latest": NEWER, "updateAvailable": True}
    else:
        assert f"{__version__} -> {NEWER}" in printed
    assert versions(box, claude) == (__version__, None, __version__) and not ran.exists() and not claude.calls()


@pytest.mark.slow
def test_with_no_source_the_running_archive_is_taken_unless_it_is_older(box, claude, installed):
    assert "up to date" in box.run("update").stdout
    assert "--from" in run_archive(box, installed / "singular.pyz", "update").stdout
    assert run_archive(box, archive_as(box, NEWER), "update").returncode == 0
    box.run("update")
    assert versions(box, claude) == (NEWER, __version__, NEWER)


@pytest.mark.slow
def test_a_git_url_is_remembered_and_can_name_a_tag(box, claude, installed):
    repository, url = publish(box, archive_as(box, NEWER)), "https://example.invalid/singular.git"
    git(box, repository, "tag", "first")
    git(box, repository, "config", "--global", f"url.{repository.as_uri()}.insteadOf", url)
    box.run("update", "--from", url)
    publish(box, archive_as(box, NEWEST))
    assert box.json("update", "--check")["latest"] == NEWEST
    assert run_archive(box, installed / "singular.pyz", "update").returncode == 0
    assert versions(box, claude) == (NEWEST, NEWER, NEWEST) and not leftovers(box)
    assert box.json("update", "--from", f"git+{repository.as_uri()}#first")["latest"] == NEWER
    box.config(offline=True)
    assert "offline" in box.run("update", code=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize("step", ["marketplace update", "update"])
def test_a_failed_update_rolls_back(box, claude, installed, step):
    box.run("update", "--from", archive_as(box, OLDER))
    claude.fail_at(step)
    box.run("update", "--from", archive_as(box, NEWER), code=1)
    assert versions(box, claude) == (OLDER, __version__, OLDER) and not leftovers(box)


@pytest.mark.slow
def test_a_bad_source_is_named_and_changes_nothing(box, claude, installed):
    whole = box.archive.read_bytes()
    os.mkfifo(box.root / "pipe")
    causes = {
        box.root / "absent.pyz": "does not exist",
        box.root / "pipe": "not a regular file",
        box.project: "holds no singular.pyz",
        (box.root / "no-repository").as_uri(): "could not read",
        write(box.root / "cut.pyz", whole[: len(whole) // 2]): "not a whole",
        write(box.root / "garbled.pyz", whole[:90_000] + bytes(200) + whole[90_200:]): "not a whole",
        archive_as(box, "2.0.1", {PAYLOAD + "../outside": "x"}): "holds a file named",
        archive_as(box, "2.0.2", {PAYLOAD + ".claude-plugin/plugin.json": '{"name": "other"}'}): "another plugin",
        archive_as(box, "2.0.3", {"site-packages/singular/entry.py": "def ("}): "does not run here",
        archive_as(box, "2.0.4", {"zeros": bytes(129 * 2**20)}): "unpacks to over",
    }
    for source, cause in causes.items():
        assert cause in box.run("update", "--from", source, code=1).stderr
    assert versions(box, claude) == (__version__, None, __version__) and not leftovers(box) and not claude.calls()


def test_update_with_nothing_installed(box):
    assert f"`python3 {box.archive} install`" in box.run("update", code=1).stderr
    assert box.json("update") == {"current": __version__, "latest": __version__, "updateAvailable": False}
