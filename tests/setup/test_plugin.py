"""`install` and `uninstall` of the plugin, with a `claude` that can be made to fail."""

import os
import re
import shutil
import subprocess

import pytest

from singular import __version__
from support.releases import NEWER, archive_as, files_below, leftovers, run_archive, version_in
from support.sandbox import PYTHON, write
from support.world import KILN


def test_a_lone_archive_installs_with_no_git_and_gives_a_command(box, claude):
    lone = shutil.copy(box.archive, write(box.root / "Téléchargements 1" / "x.pyz", b""))
    path, box.env["PATH"] = box.env["PATH"], str(box.root / "bin")
    done = run_archive(box, lone, "install")
    os.unlink(lone)
    assert claude.calls() == ["marketplace add", "install singular@singular"], done.stderr
    assert claude.registered() == (str(box.state / "plugin"), __version__)
    advised = re.search("run Singular as `(.*)`", done.stdout)[1]
    assert advised == "~/.local/bin/singular"
    version = subprocess.check_output(f"{advised} --version", shell=True, env=box.environment({"PATH": path}))
    assert version.decode().strip() == __version__


def test_installing_again_changes_nothing_but_repairs_damage(box, claude, installed):
    assert "ALREADY-INSTALLED" in box.run("install").stdout
    assert not claude.calls() and not (box.state / "plugin.prev").exists()
    (installed / "launch.sh").write_text("garbled")
    write(box.claude / "settings.json", {"enabledPlugins": {"singular@singular": False}})
    box.run("install")
    assert version_in(installed) == __version__ and claude.calls() == ["enable singular@singular"]


@pytest.mark.slow
@pytest.mark.parametrize("file, is_on", [("settings.json", True), ("settings.local.json", False)])
def test_status_doctor_and_the_router_agree_from_a_subfolder(box, installed, file, is_on):
    start = write(box.project / "app" / "main.c", "").parent
    (box.project / ".git").mkdir()
    write(box.project / ".claude" / file, {"enabledPlugins": {"singular@singular": False}})
    skills = box.json("skills", "list", "--all", cwd=start)["skills"]
    findings = box.json("doctor", code=None, cwd=start)["findings"]
    assert box.json("status", cwd=start)["plugin"]["enabled"] == is_on
    assert [each["excluded"] != "its plugin is disabled" for each in skills] == [is_on]
    assert [each["status"] == "ok" for each in findings if each["check"] == "plugin"] == [is_on]


def test_without_claude_nothing_is_written(box):
    assert "not on PATH" in box.run("install", code=1, env={"PATH": box.root / "bin"}).stderr
    assert not (box.state / "plugin").exists()


@pytest.mark.parametrize(
    ("step", "calls"),
    [
        ("marketplace add", ["marketplace add"]),
        ("install", ["marketplace add", "install singular@singular", "marketplace remove"]),
    ],
)
def test_a_failed_step_stops_and_leaves_nothing_registered(box, claude, step, calls):
    claude.fail_at(step)
    assert "the stand-in refuses" in box.run("install", code=1).stderr
    assert claude.calls() == calls and claude.registered() == (None, None)
    assert not (box.state / "plugin").exists() and not leftovers(box)


def test_a_failed_undo_says_what_to_run(box, claude):
    claude.fail_at("install", "marketplace remove")
    assert "run `claude plugin marketplace remove singular`" in box.run("install", code=1).stderr


@pytest.mark.parametrize("step", ["uninstall", "marketplace remove"])
def test_a_failed_uninstall_leaves_it_installed(box, claude, installed, step):
    claude.fail_at(step)
    box.run("uninstall", "--purge", code=1)
    assert claude.registered() == (str(installed), __version__) and version_in(installed) == __version__


def test_a_dry_run_changes_nothing(box, claude):
    before = files_below(box.home, skip=["runtime"])
    assert "would run: claude plugin install singular@singular" in box.run("install", "--dry-run").stdout
    assert files_below(box.home, skip=["runtime"]) == before and not claude.calls()


@pytest.mark.slow
def test_an_older_program_does_not_undo_an_update(box, claude, installed):
    box.run("update", "--from", archive_as(box, NEWER))
    box.run("install")
    box.run("install", "--cursor")
    assert version_in(installed) == NEWER
    box.run("install", "--force")
    assert version_in(installed) == claude.registered()[1] == __version__


def test_the_node_plugin_in_the_same_place_becomes_the_previous_one(box, claude):
    write(box.state / "plugin" / ".claude-plugin" / "plugin.json", {"name": "singular", "version": "0.1.0"})
    for words in (["marketplace", "add", box.state / "plugin"], ["install", "singular@singular"]):
        subprocess.run([claude.script, "plugin", *words], env=box.environment(), check=True)
    assert "UPDATED" in box.run("install").stdout
    assert claude.registered()[1] == __version__ and (box.state / "plugin.prev" / ".claude-plugin").is_dir()


def test_uninstall_keeps_settings_and_can_be_repeated(box, claude, installed):
    box.config(mode="local")
    assert box.json("install", "--uninstall")["results"][0]["status"] == "UNINSTALLED"
    assert claude.registered() == (None, None) and not installed.exists() and box.config() == {"mode": "local"}
    assert "NOT-INSTALLED" in box.run("uninstall").stdout


def test_the_payload_stays_while_anything_uses_it(box, claude, installed):
    elsewhere = {"CLAUDE_CONFIG_DIR": box.root / "work-account"}
    box.run("install", env=elsewhere)
    box.run("install", "--cursor", "--scope", "project")
    box.run("uninstall", cwd=box.home)
    box.run("uninstall", env=elsewhere, cwd=box.home)
    assert installed.exists()
    box.run("uninstall", "--cursor", "--scope", "project")
    assert not installed.exists()


def use_everything(box):
    box.add_skill("kiln", "Fire and glaze stoneware pottery in a kiln")
    box.run("install")
    box.run("install", "--codex", "--gemini", "--scope", "project")
    box.run("update", "--from", archive_as(box, NEWER))
    box.run("mode", "local")
    box.hook("SessionStart", source="startup")
    assert "kiln" in box.prompt("fire and glaze stoneware pottery in the kiln")
    box.run("stats")
    box.settle()


def test_purge_removes_state_and_entries_but_no_skill(box, claude):
    use_everything(box)
    mine = box.add_skill("mine", "Kept beside the config", root=box.state / "my-skills")
    box.run("uninstall", "--purge", cwd=box.home)
    assert os.listdir(box.state) == ["my-skills"] and mine.exists() and (box.skills / "kiln" / "SKILL.md").exists()
    assert not os.listdir(box.project) and claude.registered() == (None, None)
    shutil.rmtree(box.state / "my-skills")
    box.run("uninstall", "--purge")
    assert not box.state.exists()


def test_purge_takes_only_our_files_from_a_redirected_folder(box, claude):
    shared = box.root / "shared"
    for name in (
        "notes.txt",
        "cache/pip/wheel",
        "cache/mine",
        "store/receipt",
        "runtime/jre",
        "python/bin",
        "locks/bike",
    ):
        write(shared / name, "the user's")
    before = files_below(shared)
    box.env["SINGULAR_HOME"] = shared
    use_everything(box)
    assert "notes.txt" in box.run("uninstall", "--purge").stdout
    assert files_below(shared) == before


def test_purge_knows_every_file_that_third_party_skills_leave(box, world):
    box.env["SINGULAR_HOME"] = state = box.root / "elsewhere"
    world.publish()
    world.warm()
    for words in (["find", "kiln"], ["load", KILN], ["add", KILN, "--yes"], ["pack", "-o", box.root / "p.zip", KILN]):
        box.run(*words)
    box.run("sources", "add", box.root / "p.zip")
    assert {"store", "packs", "pins.json"} <= set(os.listdir(state))
    box.run("uninstall", "--purge")
    assert not files_below(state) and len(os.listdir(box.skills)) == 1


def test_a_folder_called_plugin_that_is_not_ours_is_left(box, claude):
    theirs = write(box.root / "shared" / "plugin" / "main.c", "the user's")
    box.env["SINGULAR_HOME"] = box.root / "shared"
    assert "is not Singular's" in box.run("install", code=1).stderr
    box.run("uninstall", "--purge")
    assert theirs.read_text() == "the user's"


@pytest.mark.slow
def test_parallel_installs_lose_no_entry(box, claude):
    flags = [[], ["--codex"], ["--cursor"], ["--hermes"], ["--gemini"]]
    runs = [
        subprocess.Popen([PYTHON, box.archive, "install", *each], env=box.environment(), cwd=box.project)
        for each in flags
    ]
    assert [run.wait() for run in runs] == [0] * 5
    assert [row["status"] for row in box.json("uninstall", "--purge")["results"]] == ["UNINSTALLED"] * 6 + ["PURGED"]
    assert os.listdir(box.home) == [".claude"]
