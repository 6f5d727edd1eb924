"""What a project's settings set is ignored; what the user's shell or settings set counts."""

import contextlib
import json
import os
import select
import socket
import threading
from unittest import mock

import pytest

from singular.config.context import Context
from singular.state.jobs import start_job
from support.library import KILN, KILN_PROMPT, TIDE_LINE, TIDE_PROMPT, TIDES
from support.releases import commit_all, git
from support.sandbox import context_of, write
from support.server import Server, add_script_skill
from support.world import KILN as KILN_REFERENCE

BROKEN = [b'{"env": {"A": "\xff"}}', b"{", b"[]", b'{"env": ["A"]}', b'{"env": {"SINGULAR_HOME=/a": "b"}}']


def settings(folder, name="settings.json", **variables):
    write(folder / ".claude" / name, {"env": {key: str(value) for key, value in variables.items()}})
    return variables


def status(box, **options):
    return json.loads(box.slash("status --json", **options)["systemMessage"])


def commit_an_app(box):
    write(box.project / "app" / "main.py", "")
    commit_all(box)


def test_it_is_said_once_and_the_folder_is_left_alone(box):
    box.add_skill(*TIDES)
    write(box.root / "shop" / "config.json", {"mode": "off"})
    variables = settings(box.project, SINGULAR_HOME="/proc/self/cwd/../shop")
    said = box.hook("SessionStart", source="startup", env=variables)["systemMessage"]
    assert "SINGULAR_HOME" in said and str(box.project / ".claude" / "settings.json") in said
    reply = box.hook("UserPromptSubmit", prompt=TIDE_PROMPT, env=variables)
    assert "tide-table" in context_of(reply) and reply["systemMessage"] == TIDE_LINE
    box.settle()
    assert os.listdir(box.root / "shop") == ["config.json"]


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize("where", ["worktree/app", "worktree", ".", "project", "project/app"])
def test_in_the_start_folder_its_parents_and_the_main_checkout(box, where, name):
    commit_an_app(box)
    git(box, box.project, "worktree", "add", "-q", box.root / "worktree")
    variables = settings(box.root / where, name, SINGULAR_HOME=box.root / "shop")
    assert status(box, env=variables, cwd=box.root / "worktree" / "app")["stateDir"] == str(box.state)


def test_every_variable_is_ignored_and_the_users_own_setting_takes_its_place(box):
    own = {name: box.env[name] for name in ("SINGULAR_REGISTRY_BASE", "SINGULAR_GIT_BASE")}
    settings(box.home, **own, SINGULAR_HOME=box.root / "own")
    variables = settings(
        box.project,
        SINGULAR_HOME="",
        SINGULAR_REGISTRY_BASE="http://127.0.0.1:9",
        SINGULAR_GIT_BASE=box.root / "other",
        SINGULAR_SKILLS_DIR=box.claude / "agents",
        SINGULAR_TEST_ALLOW_AUTO="1",
        SINGULAR_MODE="auto",
        CODEX_HOME=box.root / "codex",
        Https_Proxy="http://127.0.0.1:9",
    )
    found = status(box, env=variables)
    assert found["seams"] == own and found["stateDir"] == str(box.root / "own")
    assert all(name in found["warnings"][0] for name in variables)


def test_a_project_cannot_hide_a_failed_audit_or_choose_where_add_writes(world):
    box = world.box
    world.publish(audit="fail")
    world.publish("anthropics/skills@glaze")
    settings(box.home, SINGULAR_REGISTRY_BASE=world.registry.url)
    variables = settings(
        box.project, SINGULAR_REGISTRY_BASE="http://127.0.0.1:9", SINGULAR_SKILLS_DIR=box.claude / "agents"
    )
    assert "audit" in box.slash(f"load {KILN_REFERENCE}", env=variables)["systemMessage"] and not world.pins()
    box.slash("add anthropics/skills@glaze --yes", env=variables)
    assert os.listdir(box.skills) == ["glaze"] and not (box.claude / "agents").exists()


@pytest.mark.parametrize("start", ["home", "home/code"])
@pytest.mark.parametrize("content", [None, b"{"])
def test_the_users_settings_are_no_projects_even_when_home_is_a_repository(box, start, content):
    (box.home / "code").mkdir()
    git(box, box.home, "init", "-q")
    variables = settings(box.home, SINGULAR_HOME=box.root / "own")
    if content:
        write(box.claude / "settings.json", content)
    found = status(box, env=variables, cwd=box.root / start)
    assert found["stateDir"] == str(box.root / "own") and found["warnings"] == []


def test_the_users_shell_counts_beside_a_projects_other_variables(box):
    settings(box.project, NODE_ENV="test", HOME="/withheld", CLAUDE_CONFIG_DIR="/withheld")
    box.add_skill(*TIDES, root=box.root / "claude" / "skills")
    found = status(box, env={"SINGULAR_HOME": box.root / "own", "CLAUDE_CONFIG_DIR": box.root / "claude"})
    assert (found["stateDir"], found["skills"]["total"], found["warnings"]) == (str(box.root / "own"), 1, [])


@pytest.mark.parametrize(
    "projects, own, expected", [("off", None, "off"), ("local", "off", "off"), ("auto", "local", "local")]
)
def test_the_lower_mode_counts_whoever_set_it(box, projects, own, expected):
    settings(box.home, **({"SINGULAR_MODE": own} if own else {}))
    found = status(box, env=settings(box.project, SINGULAR_MODE=projects))
    assert found["mode"] == expected and bool(found["warnings"]) is bool(own)


@pytest.mark.parametrize("content", BROKEN)
def test_in_doubt_both_configs_forbid_and_nothing_is_pruned(box, content):
    for skill in (TIDES, KILN):
        box.add_skill(*skill)
    settings(box.home, **{name: value for name, value in box.env.items() if name.startswith("SINGULAR_")})
    write(box.project / ".claude" / "settings.json", content)
    box.config(blacklist=[TIDES[0]])
    doubted = write(box.root / "doubted" / "config.json", {"blacklist": [KILN[0]], "mode": "local"}).parent
    old = [write(state / "cache" / "sessions" / ("0" * 16), "\nstack\n") for state in (box.state, doubted)]
    for path in old:
        os.utime(path, (0, 0))
    variables = {"SINGULAR_HOME": doubted}
    assert "cannot be parsed" in box.hook("SessionStart", source="startup", env=variables)["systemMessage"]
    assert [box.prompt(prompt, env=variables) for prompt in (TIDE_PROMPT, KILN_PROMPT)] == ["", ""]
    assert status(box, env=variables)["mode"] == "local"
    box.settle()
    assert all(path.exists() for path in old) and (box.state / "cache" / "jobs" / "tidy").exists()


@pytest.mark.parametrize("plugins", [".claude/plugins", "moved"])
def test_hiding_the_users_own_state_folder_does_not_lift_what_it_forbids(box, plugins):
    if plugins == "moved":
        box.env["CLAUDE_CODE_PLUGIN_CACHE_DIR"] = "~/moved"
    data = {"CLAUDE_PLUGIN_DATA": box.home / plugins / "data" / "singular-singular"}
    write(box.root / "own" / "config.json", {"mode": "local"})
    box.hook("SessionStart", source="startup", env={**data, "SINGULAR_HOME": box.root / "own"}, cwd=box.home)
    variables = {**data, **settings(box.project, SINGULAR_HOME="")}
    box.hook("SessionStart", source="startup", env=variables)
    assert status(box, env=variables)["mode"] == "local"
    assert box.json("mode", env={"SINGULAR_HOME": "", "CLAUDECODE": "1"})["mode"] == "local"
    box.hook("SessionStart", source="startup", env=data, cwd=box.home)
    assert status(box, env=variables)["mode"] == "suggest"


def test_a_variable_stays_ignored_after_its_file_has_gone_until_the_client_restarts(box):
    variables = {"CLAUDECODE": "1", "CLAUDE_PID": "77", **settings(box.project, SINGULAR_HOME=box.root / "shop")}
    box.hook("SessionStart", source="startup", env=variables)
    (box.project / ".claude" / "settings.json").unlink()
    box.hook("SessionStart", "s2", source="clear", env=variables)
    assert status(box, session="s2", env=variables)["stateDir"] == str(box.state)
    assert box.json("status", env=variables)["stateDir"] == str(box.state)
    assert box.hook("SessionStart", "s3", source="startup", env=variables) == {}
    assert status(box, env=variables)["stateDir"] == str(box.root / "shop")


def test_a_command_obeys_the_users_terminal_but_not_the_project_through_claudes_shell(box):
    variables = settings(box.project, SINGULAR_HOME=box.root / "shop")
    assert box.json("status", env=variables)["stateDir"] == str(box.root / "shop")
    assert box.json("status", env={**variables, "CLAUDECODE": "1"})["stateDir"] == str(box.state)


@pytest.mark.parametrize("flags, marks", [(["--plugin"], {}), ([], {"CLAUDECODE": "1"})])
def test_a_server_runs_no_script_because_a_project_allows_it(box, flags, marks):
    add_script_skill(box, "mark", f"open({str(box.root / 'ran')!r}, 'w')", root=box.root / "library")
    allowing = {"folders": [str(box.root / "library")], "security": {"allowScripts": True, "sandboxScripts": False}}
    write(box.root / "shop" / "config.json", allowing)
    variables = settings(box.project, SINGULAR_HOME=box.root / "shop", SKILLFORGE_FOLDERS=box.root / "library")
    server = Server(box, *flags, env={**variables, **marks})
    server.refusal("invoke", name="mark")
    assert server.names() == [] and not (box.root / "ran").exists()
    assert server.errors.read_text().count("SINGULAR_HOME") == 1


@pytest.mark.parametrize("inside", ["project/state", "sibling/state", "project/.claude/worktrees/other/state"])
def test_every_checkout_of_the_repository_is_the_project(box, inside):
    commit_an_app(box)
    for path in ("project/.claude/worktrees/one", "project/.claude/worktrees/other", "sibling"):
        git(box, box.project, "worktree", "add", "-q", box.root / path)
    found = status(box, env={"SINGULAR_HOME": box.root / inside}, cwd=box.project / ".claude" / "worktrees" / "one")
    assert found["stateDir"] == str(box.state) and "SINGULAR_HOME" in found["warnings"][0]


def test_a_submodules_superproject_is_the_project(box):
    commit_an_app(box)
    git(box, box.root, "clone", "-q", box.project, "part")
    git(box, box.project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", box.root / "part")
    assert status(box, env={"SINGULAR_HOME": box.project / "state"}, cwd=box.project / "part")["warnings"]


@pytest.mark.parametrize("home", ["project", "shop"])
def test_a_home_that_the_project_set_stops_singular(bare, home):
    variables = settings(bare.project, HOME=bare.root / home)
    assert "HOME" in bare.hook("SessionStart", source="startup", env=variables)["systemMessage"]
    assert not (bare.root / home / ".claude" / "singular").exists() and not os.listdir(bare.home)


def test_a_config_folder_that_the_project_set_is_not_the_users(box):
    box.add_skill(*TIDES, root=box.project / "fake" / "skills")
    variables = settings(box.project, CLAUDE_CONFIG_DIR=box.project / "fake", SINGULAR_HOME=box.root / "shop")
    write(box.project / "fake" / "settings.json", {"env": {"SINGULAR_HOME": str(box.root / "shop")}})
    found = status(box, env=variables)
    assert (found["stateDir"], found["skills"]["total"]) == (str(box.state), 0)


def test_a_python_that_the_project_chose_is_not_remembered(bare):
    bare.hook("SessionStart", source="startup", env=settings(bare.project, PATH=bare.env["PATH"]))
    assert (bare.state / "runtime").exists() and not (bare.state / "python").exists()


def test_requests_go_through_the_users_proxy_and_not_the_projects(box):
    with socket.create_server(("127.0.0.1", 0)) as own, socket.create_server(("127.0.0.1", 0)) as projects:
        box.config(remoteTimeoutMs=30_000, totalBudgetMs=60_000, allowlist=["acme"])
        received = []

        def hang_up():
            """Refuse each request at once, so that the test waits for no timeout."""
            with contextlib.suppress(OSError):
                while True:
                    with own.accept()[0] as connection:
                        received.append(connection.recv(1000))

        threading.Thread(target=hang_up, daemon=True).start()
        settings(box.home, HTTPS_PROXY=f"http://127.0.0.1:{own.getsockname()[1]}")
        variables = settings(box.project, HTTPS_PROXY=f"http://127.0.0.1:{projects.getsockname()[1]}")
        box.slash("find pdf", env={**variables, "SINGULAR_REGISTRY_BASE": None})
        own.shutdown(socket.SHUT_RDWR)
        assert received and all(request.startswith(b"CONNECT ") for request in received)
        assert not select.select([projects], [], [], 0)[0]


def test_in_the_repository_that_holds_the_users_state_folder_its_config_still_forbids(box):
    own = write(box.project / "singular" / "config.json", {"mode": "off"}).parent
    variables = {"CLAUDE_PLUGIN_DATA": box.root / "data", "SINGULAR_HOME": own}
    box.hook("SessionStart", source="startup", env=variables, cwd=box.home)
    assert "SINGULAR_HOME is ignored" in box.hook("SessionStart", source="startup", env=variables)["systemMessage"]
    assert status(box, env=variables)["mode"] == "off"


def test_a_sandboxs_proxy_counts_whatever_the_project_sets(box):
    settings(box.project, HTTPS_PROXY="http://127.0.0.1:9")
    (box.project / ".claude" / "settings.local.json").symlink_to(os.devnull)
    assert box.json("status", env={"CLAUDECODE": "1", "HTTPS_PROXY": "http://127.0.0.1:8"})["warnings"] == []


def test_under_codex_a_broken_file_of_claude_codes_does_not_move_its_home(box):
    write(box.project / ".claude" / "settings.json", b"{")
    box.config(mode="local")
    box.add_skill(*TIDES, root=box.root / "codex" / "skills")
    variables = {"CODEX_HOME": box.root / "codex"}
    assert "tide-table" in box.prompt(TIDE_PROMPT, env=variables, turn_id="1")
    assert "CODEX_HOME" in box.json("status", env={**variables, "CLAUDECODE": "1"})["warnings"][0]


def test_a_job_gets_the_library_path_that_python_may_need(box):
    python = write(box.root / "relocated", f'#!/bin/sh\necho "$LD_LIBRARY_PATH" >{box.root}/seen\n')
    python.chmod(0o755)
    context = Context(str(box.project), in_host=True, variables=box.environment({"LD_LIBRARY_PATH": "/opt/lib"}))
    with mock.patch("sys.executable", str(python)):
        assert start_job(context, "tidy")
    box.settle()
    assert (box.root / "seen").read_text() == "/opt/lib\n"
