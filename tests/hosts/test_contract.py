"""What every host adapter must do. A new row in the table is run through all of this."""

import ast
import json
import os
import pkgutil

import pytest

import singular.hosts
from singular.config.environment import Environment
from singular.config.host_table import DEFAULT_HOST, HOST_TABLE, PLUGIN_HOSTS
from singular.hooks.turn import HOOKS
from singular.hosts import all_hosts, host_of_client, host_of_event, routing_hosts
from singular.hosts.host import HookEvent, Reply
from singular.setup.host_files.targets import SCOPES, SYNTAXES, server_words
from singular.setup.splice import value_at
from support.library import TIDE_PROMPT, TIDES
from support.sandbox import REPOSITORY, write

every_host = pytest.mark.parametrize("host", all_hosts(), ids=lambda host: host.name)
every_routing_host = pytest.mark.parametrize("host", routing_hosts(), ids=lambda host: host.name)


def environment_of(box, **variables):
    return Environment(box.environment(variables), str(box.project))


def hook_output(box, host, hook, **fields):
    payload = {"session_id": "s", "cwd": str(box.project), "hook_event_name": dict(host.hook_events)[hook], **fields}
    return box.run("hook", hook, "--host", host.name, stdin=json.dumps(payload)).stdout


def test_the_table_and_the_modules_agree():
    shared = {"host", "named_skills", "gemini_family", "script_host"}
    modules = {module.name for module in pkgutil.iter_modules(singular.hosts.__path__)} - shared
    assert [host.name for host in all_hosts()] == list(HOST_TABLE) and modules == set(HOST_TABLE)


def test_nothing_outside_its_adapter_names_a_host():
    # The id of the AGENTS.md format is public, and inspection must know every host's plugin manifests.
    allowed = {"config/host_table.py", "skills/reading.py", "skills/skill.py", "trust/file_kinds.py"}
    package, others = REPOSITORY / "src" / "singular", set(HOST_TABLE) - {DEFAULT_HOST}
    for path in package.rglob("*.py"):
        name = path.relative_to(package).as_posix()
        if not name.startswith("hosts/") and name not in allowed:
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            words = {word for node in nodes if isinstance(node, ast.ImportFrom) for word in node.module.split(".")}
            words |= {node.value for node in nodes if isinstance(node, ast.Constant)}
            # `cursor` is also the argument with which MCP clients page.
            assert not words & others - {"cursor"}, name


@every_host
@pytest.mark.parametrize("scope", SCOPES)
def test_install_writes_the_hosts_own_file_and_uninstall_takes_it_back(box, host, scope):
    path = host.config_path(environment_of(box), scope)
    assert path.startswith(str(box.home if scope == "user" else box.project))
    if scope == "project" and not host.reads_project_file:
        box.run("install", f"--{host.name}", "--scope", scope, code=1)
        assert not os.listdir(box.project)
        return
    box.run("install", f"--{host.name}", "--scope", scope)
    with open(path, encoding="utf-8") as file:
        entry = value_at(SYNTAXES[host.syntax], file.read(), (host.servers_key, "singular"))
    assert "serve" in server_words(entry) and dict(host.server_options).items() <= entry.items()
    box.run("uninstall", f"--{host.name}", "--scope", scope)
    assert not os.path.exists(path)


@pytest.mark.parametrize("host", [host for host in all_hosts() if host.variable], ids=lambda host: host.name)
def test_its_variable_moves_its_files_unless_a_project_set_it(box, host):
    moved = str(box.root / "moved")
    assert host.config_path(environment_of(box, **{host.variable: moved}), "user").startswith(moved + os.sep)
    write(box.project / ".claude" / "settings.json", {"env": {host.variable: moved}})
    under_host = Environment(box.environment({host.variable: moved}), str(box.project), under_host=True)
    assert host.config_path(under_host, "user").startswith(str(box.home))


@every_routing_host
@pytest.mark.parametrize("in_project", [False, True])
def test_a_skill_in_its_skills_folder_is_hinted_once_in_its_own_words(box, host, in_project):
    folder = host.skills_folder(environment_of(box), str(box.project) if in_project else None)
    path = box.add_skill(*TIDES, root=folder)
    decided = box.json("route", TIDE_PROMPT, "--host", host.name)
    assert decided["shown"] == ["tide-table"] and decided["matches"][0]["path"] == str(path)
    reply = Reply()
    reply.for_model = [decided["context"]]
    reply.for_user = ["[singular] Hint: tide-table" + " (/singular why, /singular mute)" * bool(host.chat_command)]
    event = host.prompt_event(TIDE_PROMPT)
    assert json.loads(hook_output(box, host, "prompt", **event)) == host.write_reply("prompt", HookEvent(), reply)
    assert hook_output(box, host, "prompt", **event) == ""


@every_routing_host
def test_hints_stay_within_its_output_limit(box, host):
    box.config(contextBudgetChars=10**6)
    box.add_skill(
        TIDES[0],
        TIDES[1] + " Long." * (150 if host.name == "copilot" else 5000),
        root=host.skills_folder(environment_of(box)),
    )
    assert 0 < len(box.json("route", TIDE_PROMPT, "--host", host.name)["context"]) <= host.output_limit // 2


@every_routing_host
def test_any_event_is_read_and_an_empty_reply_says_nothing(host):
    keys = ("session_id", "cwd", "prompt", "source", "command_args", "tool_input", "tool_response", "agent_id")
    assert {"prompt", *host.installed_hooks} <= dict(host.hook_events).keys() <= HOOKS.keys()
    for hook, _ in host.hook_events:
        assert host.read_event(hook, {"hook_event_name": "SomethingElse"}) is None
        for odd in (None, 7, [], {"prompt": 7}):
            event = host.read_event(hook, dict.fromkeys(keys, odd))
            assert (event.prompt, event.cwd, event.session_id, event.task) == ("", "", "", None)
            assert host.write_reply(hook, event, Reply()) == {}


@every_routing_host
def test_it_is_known_by_its_events_and_its_mcp_client(host):
    assert host_of_client(f"{host.name}-mcp-client", {"SINGULAR_HOST": "hermes"}) is host
    assert host_of_client(host.name, {}) is host_of_client("mcp", {"SINGULAR_HOST": host.name}) is host
    assert host_of_client(f"{host.name}xel", {}).name == DEFAULT_HOST
    if host.name in PLUGIN_HOSTS:
        key, variable = PLUGIN_HOSTS[host.name]
        assert host_of_event({key: "1"}, {variable: "1"}) is host
        assert host_of_event({}, {variable: "1"}).name == DEFAULT_HOST


@pytest.mark.parametrize("flag", [["--host", "nobody"], ["--host=nobody"], ["--host", "cursor"], ["--host"]])
def test_a_host_that_is_unknown_or_has_no_hooks_is_refused(box, flag):
    box.add_skill(*TIDES)
    for command in (["route", TIDE_PROMPT], ["eval", "-"], ["hook", "prompt", "--dry-run", TIDE_PROMPT]):
        assert "--host" in box.run(*command, *flag, code=2).stderr
    # A real hook must not block the prompt, so it exits 0, and tells the user once.
    event = json.dumps({"session_id": "s", "prompt": TIDE_PROMPT})
    first, second = (box.run("hook", "prompt", *flag, stdin=event) for _ in range(2))
    assert list(json.loads(first.stdout)) == ["systemMessage"] and "claude, codex" in first.stdout
    assert second.stdout == "" and "--host" in second.stderr


def test_only_the_flags_value_names_a_host(box):
    box.add_skill(*TIDES)
    event = json.dumps({"prompt": TIDE_PROMPT})
    assert "Skill tool" in box.run("hook", "prompt", "codex", stdin=event).stdout
    assert box.run("hook", "prompt", "--host=codex", stdin=event).stdout == ""


def test_a_dry_run_of_a_hook_that_the_host_lacks_is_refused(box, monkeypatch):
    if not box.in_process:
        pytest.skip("the host is changed in this process")
    host = routing_hosts()[-1]
    monkeypatch.setattr(host, "hook_events", host.hook_events[:2])
    assert "has no agent hook" in box.run("hook", "agent", "--dry-run", "--host", host.name, "x", code=2).stderr


@every_routing_host
def test_claude_codes_skills_are_hinted_as_a_library_folder_in_any_host_that_can_read_them(box, host):
    box.add_skill(*TIDES)
    box.run("folders", "add", "~/.claude/skills")
    is_readable = host.name != "gemini"
    assert box.json("route", TIDE_PROMPT, "--host", host.name)["shown"] == ["tide-table"] * is_readable
