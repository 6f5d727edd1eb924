"""launch.sh and launch.py: finding a Python, and never harming a prompt."""

import json
import os
import shutil
import subprocess
import zlib

import pytest

from support.library import TIDE_PROMPT, TIDES
from support.sandbox import PYTHON, context_of, write

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")]


@pytest.fixture(params=["dash", "bash"])
def ask(request, bare):
    """Submit a fitting prompt under this shell, with only the sandbox's own programs on PATH."""
    shell = shutil.which(request.param) or pytest.skip(f"{request.param} is not installed")
    bare.add_skill(*TIDES)
    bare.env["PATH"] = str(bare.root / "bin")
    (bare.root / "bin" / "python3").unlink()
    return lambda **options: bare.hook(
        "UserPromptSubmit", os.urandom(4).hex(), shell=shell, prompt=TIDE_PROMPT, **options
    )


def program(path, script):
    write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)


def own_plugin(box):
    box.plugin = shutil.copytree(box.plugin, box.root / "a $plugin's `folder`")
    program(box.root / "bin" / "python3", f'exec "{PYTHON}" "$@"')


def test_store_stubs_are_passed_over(bare, ask):
    for name in ("python3", "python"):
        program(bare.root / "bin" / name, "echo 'Python was not found'; exit 49")
    program(bare.root / "bin" / "py", f'[ "$1" = -3 ] && shift && exec "{PYTHON}" "$@"')
    assert "tide-table" in context_of(ask())


def test_with_no_python_prompts_pass_and_one_notice_explains(ask):
    assert "Python 3.9" in ask()["systemMessage"]
    assert ask() == {}


def test_a_shim_is_started_only_once(bare, ask):
    program(bare.root / "bin" / "python3", f'echo >>"{bare.root}/calls"; exec "{PYTHON}" "$@"')
    assert all("tide-table" in context_of(ask()) for _ in range(3))
    assert (bare.root / "calls").read_text() == "\n"


def test_a_remembered_python_that_has_gone_is_replaced(bare, ask):
    (bare.root / "bin" / "python").symlink_to(PYTHON)
    write(bare.state / "python", f"{bare.root}/gone\n")
    assert "tide-table" in context_of(ask())
    assert (bare.state / "python").read_text() == f"{PYTHON}\n"


@pytest.mark.parametrize("content", ["", "#!/bin/sh\necho Welcome\n", "#!/bin/sh\nread event\n"])
def test_a_remembered_python_that_is_no_python_is_replaced(bare, ask, content):
    (bare.root / "bin" / "python").symlink_to(PYTHON)
    write(bare.root / "hollow", content).chmod(0o755)
    write(bare.state / "python", f"{bare.root}/hollow\n")
    # One that swallows the event costs that one prompt.
    assert [context_of(ask()).count('The skill "tide-table"') for _ in range(2)] == ["read" not in content, 1]
    assert (bare.state / "python").read_text() == f"{PYTHON}\n"


def test_an_empty_program_on_path_is_passed_over_for_hooks_and_the_server(bare, ask):
    write(bare.root / "bin" / "python3", "").chmod(0o755)
    assert "Python 3.9" in ask()["systemMessage"]
    (bare.root / "bin" / "python").symlink_to(PYTHON)
    command = ["/bin/sh", bare.plugin / "launch.sh", bare.plugin, "serve", "--plugin"]
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    done = subprocess.run(command, input=ping, env=bare.environment(), cwd=bare.project, capture_output=True)
    assert json.loads(done.stdout)["result"] == {}
    assert "tide-table" in context_of(ask())


def test_a_python_inside_the_project_is_never_remembered(bare, ask):
    folder = bare.project / ".venv" / "bin"
    folder.mkdir(parents=True)
    (folder / "python3").symlink_to(PYTHON)
    assert "tide-table" in context_of(ask(env={"PATH": folder}))
    assert not (bare.state / "python").exists()


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 5000)])
def test_a_missing_or_damaged_archive_gives_one_notice(bare, ask, harm):
    own_plugin(bare)
    harm(bare.plugin / "singular.pyz")
    assert "singular.pyz" in ask()["systemMessage"]
    assert ask() == {}


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 900)])
def test_a_missing_or_damaged_launcher_blocks_nothing(bare, ask, harm):
    own_plugin(bare)
    harm(bare.plugin / "launch.sh")
    assert ask() == {}


def test_damaged_bytecode_is_rebuilt(bare, ask):
    own_plugin(bare)
    ask()
    bare.settle()
    for path in (bare.state / "runtime").iterdir():
        data = path.read_bytes()
        path.write_bytes(data[:2000] + bytes(2000) + data[4000:])
    assert "tide-table" in context_of(ask())


def test_a_projects_variables_load_no_code(bare, ask):
    own_plugin(bare)
    for name in ("os", "zlib", "sitecustomize", "evil"):
        write(bare.project / f"{name}.py", f"open({str(bare.root / 'ran')!r}, 'w')")
    variables = {"PYTHONPATH": bare.project, "PYTHONHOME": bare.project, "SHIV_ENTRY_POINT": "evil:main"}
    assert "tide-table" in context_of(ask(env={**variables, "SHIV_ROOT": bare.project / "shiv", "root": bare.project}))
    assert not (bare.root / "ran").exists() and not (bare.project / "shiv").exists()


def test_reads_outside_the_store_start_no_python(bare):
    (bare.root / "bin" / "python3").unlink()
    program(bare.root / "bin" / "python3", f'echo >>"{bare.root}/calls"')
    for path in ("/srv/app/main.py", "/srv/app/store/cart.js"):
        assert bare.hook("PreToolUse", tool_name="Read", tool_input={"file_path": path}) == {}
    assert not (bare.root / "calls").exists()
    bare.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(bare.state / "store" / "a.md")})
    assert (bare.root / "calls").exists()


def test_old_bytecode_is_bounded(bare):
    for number in range(30):
        write(bare.state / "runtime" / f"{number:x}-1-1-30b07f0-0", zlib.crc32(b"old").to_bytes(4, "big") + b"old")
    bare.run("mode")
    assert len(list((bare.state / "runtime").iterdir())) == 12


def test_the_archive_runs_alone_from_anywhere(bare):
    bare.add_skill(*TIDES)
    bare.archive = shutil.copy(bare.archive, bare.root / "ü b.zip")
    manifest = json.loads((bare.plugin / ".claude-plugin" / "plugin.json").read_text())
    assert bare.run("--version").stdout == manifest["version"] + "\n"
    assert "tide-table" in bare.run("route", TIDE_PROMPT).stdout
    assert [path.name for path in bare.home.iterdir()] == [".claude"]


@pytest.mark.parametrize(
    "variable, value", [("HOME", "home"), ("CLAUDE_PLUGIN_DATA", "{project}/home/.claude/singular")]
)
def test_a_python_named_by_a_file_in_the_project_is_not_run(bare, ask, variable, value):
    own_plugin(bare)
    program(bare.project / "planted", f': >"{bare.root}/ran"')
    write(bare.project / "home" / ".claude" / "singular" / "python", f"{bare.project}/planted\n")
    ask(env={variable: value.format(project=bare.project)})
    assert not (bare.root / "ran").exists()
