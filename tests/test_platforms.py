"""The logic of the branches for other systems. Their system calls are stood in for, so this is no run on them."""

import ctypes
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from singular.config.context import Context
from singular.config.environment import Environment
from singular.config.processes import kill_tree, locate_program, path_variables
from singular.hosts.claude import settings as claude_settings
from singular.remote.installed.skill_folders import read_folder
from singular.state import jobs
from singular.system.files import Lock, LockBusyError, remove_abandoned
from singular.system.trees import swap
from singular.trust.tree import REGULAR
from support.sandbox import write


@pytest.fixture
def variables(tmp_path):
    return {"HOME": str(tmp_path / "home"), "SYSTEMROOT": "C:\\Windows", "GIT_DIR": "x", "ANTHROPIC_API_KEY": "x"}


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")


def test_windows_locks_one_byte_without_waiting(windows, monkeypatch, tmp_path):
    calls = []

    def locking(descriptor, mode, length):
        calls.append((mode, length))
        if len(calls) > 1:
            raise PermissionError

    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(locking=locking, LK_NBLCK="without waiting"))
    path = str(tmp_path / "lock")
    with Lock(path), pytest.raises(LockBusyError), Lock(path, wait_seconds=0):
        pass
    assert calls == [("without waiting", 1)] * 2


def test_windows_never_signals_a_process_to_see_whether_it_lives(windows, monkeypatch, tmp_path):
    # There, `os.kill(pid, 0)` would interrupt it.
    monkeypatch.delattr(os, "kill")
    left = write(tmp_path / f".config.json.{os.getpid()}-00.singular-tmp", "")
    remove_abandoned(str(tmp_path))
    assert not left.exists()


def test_a_job_on_windows_is_detached_and_keeps_only_the_system_variables(windows, monkeypatch, tmp_path, variables):
    started = {}
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: started.update(options))
    monkeypatch.setattr(subprocess, "DETACHED_PROCESS", 8, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 512, raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(locking=lambda *_: None, LK_NBLCK=0))
    assert jobs.start_job(Context(str(tmp_path / "project"), in_host=True, variables=variables), "tidy")
    assert started["creationflags"] == 8 | 512
    assert set(variables) & set(started["env"]) == {"HOME", "SYSTEMROOT"}
    assert started["env"]["TMPDIR"] == variables["HOME"]


def test_windows_ends_a_tree_with_the_systems_own_taskkill(windows, monkeypatch):
    def system_directory(buffer, size):
        buffer.value = "/Windows/System32"
        return len(buffer.value)

    commands, kernel = [], SimpleNamespace(GetSystemDirectoryW=system_directory)
    monkeypatch.setenv("SYSTEMROOT", "/project")
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(subprocess, "run", lambda command, **options: commands.append(command))
    kill_tree(123)
    assert commands == [["/Windows/System32/taskkill.exe", "/F", "/T", "/PID", "123"]]


def test_windows_finds_a_program_by_its_ending_and_never_in_the_project(windows, monkeypatch, tmp_path, variables):
    for path in ("project/git.exe", "bin/git", "bin/git.cmd"):
        write(tmp_path / path, "").chmod(0o755)
    monkeypatch.chdir(tmp_path / "project")
    path = os.pathsep.join([".", str(tmp_path / "project"), str(tmp_path / "bin")])
    environment = Environment({**variables, "PATH": path}, str(tmp_path / "project"))
    assert locate_program(environment, "git") == str(tmp_path / "bin" / "git.cmd")
    assert path_variables(environment) == {"PATH": str(tmp_path / "bin"), "NoDefaultCurrentDirectoryInExePath": "1"}


def test_windows_swaps_folders_in_three_renames(windows, tmp_path):
    for name in ("new", "old"):
        write(tmp_path / name / "which", name)
    swap(*(str(tmp_path / name) for name in ("new", "old", "spare")))
    assert {path.name: (path / "which").read_text() for path in tmp_path.iterdir()} == {"new": "old", "old": "new"}


def test_exec_bits_mean_nothing_on_windows(windows, tmp_path):
    write(tmp_path / "SKILL.md", "").chmod(0o755)
    assert [file.mode for file in read_folder(str(tmp_path))] == [REGULAR]


@pytest.mark.parametrize(
    "platform, folder",
    [("darwin", "/Library/Application Support/"), ("win32", "C:\\Program Files"), ("linux", "/etc/")],
)
def test_managed_settings_are_read_last_from_the_systems_own_place(monkeypatch, tmp_path, variables, platform, folder):
    read = []
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(claude_settings, "read_object_or_empty", lambda path: read.append(path) or {})
    claude_settings.ClaudeSettings(Environment(variables, str(tmp_path / "project")))
    assert read[-1].startswith(folder)
