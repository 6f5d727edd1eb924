"""The `singular` command that `install` provides, and the command that messages give without it."""

import os
import re
import shutil
import subprocess

from singular import __version__
from support.library import slash_answer
from support.releases import run_archive
from support.sandbox import write


def in_shell(box, line):
    return subprocess.check_output(line, shell=True, env=box.environment(), cwd=box.project, text=True)


def test_it_is_made_with_no_shell_file_edited_and_goes_with_uninstall(box, claude):
    box.env["PATH"] += os.pathsep + str(box.home / ".local" / "bin")
    assert "not on your PATH" not in box.run("install").stdout
    assert in_shell(box, "singular --version").strip() == __version__
    assert "`singular help --all`" in in_shell(box, "singular help")
    assert sorted(os.listdir(box.home)) == [".claude", ".local"]
    in_shell(box, "singular uninstall")
    assert os.listdir(box.home) == [".claude"]


def test_another_programs_file_is_left_alone(box, claude):
    theirs = write(box.home / ".local" / "bin" / "singular", "theirs")
    theirs.chmod(0o755)
    said = box.run("install").stdout
    assert "is something else" in said and "Run Singular as `python3 " in said
    assert "`python3 " in box.run("help", env={"PATH": f"{theirs.parent}:{box.env['PATH']}"}).stdout
    box.run("uninstall")
    assert theirs.read_text() == "theirs"


def test_a_dry_run_makes_none(box, claude):
    box.run("install", "--dry-run")
    assert not (box.home / ".local").exists()


def test_where_it_is_not_on_path_messages_give_a_command_that_works(box, claude):
    def follow(text):
        return in_shell(box, re.search(r"`([^`/][^`]* help --all)`", text)[1])

    lone = shutil.copy(box.archive, write(box.root / "it's $here" / "x.pyz", b""))
    assert "uninstall" in follow(run_archive(box, lone, "help").stdout)
    assert "uninstall" in follow(slash_answer(box, "help --all"))
    box.run("install")
    assert "`~/.local/bin/singular help --all`" in box.run("help").stdout
    assert "uninstall" in follow(box.run("help").stdout)
