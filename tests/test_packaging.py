"""`pip install` of a wheel and of a git URL each give a `singular` that does everything."""

import shutil
import subprocess
import sys

import pytest

from singular import __version__
from support.fake_claude import FakeClaude
from support.releases import git, version_in
from support.sandbox import PYTHON, REPOSITORY, write

pytestmark = [pytest.mark.archive, pytest.mark.slow]
pytest.importorskip("hatchling", reason="the build backend is needed, since these tests reach no package index")


def run(box, *command, **changes):
    options = {"env": box.environment(changes), "cwd": box.project, "capture_output": True, "text": True}
    done = subprocess.run(list(map(str, command)), **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(box, *words):
    return run(box, sys.executable, "-m", "pip", *words, "--no-index", PIP_DISABLE_PIP_VERSION_CHECK=1)


@pytest.fixture
def repository(box):
    copy = box.root / "singular"
    shutil.copytree(REPOSITORY / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(box.plugin, copy / "plugin")
    for name in ("pyproject.toml", "LICENSE", ".gitignore", ".gitattributes"):
        shutil.copy(REPOSITORY / name, copy)
    write(copy / "README.md", "Singular")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]):
        git(box, copy, *words)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_the_installed_command_does_everything_and_its_entries_outlive_it(box, repository, source):
    claude, prefix = FakeClaude(box), box.root / "prefix"
    wanted = f"git+{repository.as_uri()}"
    if source == "wheel":
        pip(box, "wheel", "--no-build-isolation", "--wheel-dir", box.root, repository)
        (wanted,) = box.root.glob("singular-*-py3-none-any.whl")
    pip(box, "install", "--no-build-isolation", "--target", prefix, wanted)
    shutil.rmtree(repository)

    def singular(*words):
        return run(box, prefix / "bin" / "singular", *words, PYTHONPATH=prefix)

    box.add_skill("kiln", "Fire and glaze stoneware pottery in a kiln")
    assert singular("--version").strip() == __version__
    assert "kiln" in singular("route", "fire and glaze stoneware pottery in the kiln")
    singular("install")
    singular("install", "--codex")
    assert version_in(box.state / "plugin") == claude.registered()[1] == __version__
    assert "up to date" in singular("update")
    shutil.rmtree(prefix)
    assert "named kiln" in run(box, PYTHON, box.state / "plugin" / "singular.pyz", "doctor")
