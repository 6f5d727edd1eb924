"""The hooks and scripts that `install` writes for hosts, and what `doctor` and `slim` make of them."""

import json

import pytest
import yaml

from singular.setup.splice import value_at, with_value
from singular.setup.splice.json_text import JSON_WITH_COMMENTS
from support.library import TIDES
from support.releases import files_below, first_release, run_archive
from support.sandbox import write

THEIRS = {"hooks": [{"type": "command", "command": "true"}]}
FILES = [
    (
        "gemini",
        ".gemini/settings.json",
        '// mine\r\n{\r\n\t"hooks": {"BeforeAgent": [' + json.dumps(THEIRS) + "]} // too\r\n}",
    ),
    ("qwen", ".qwen/settings.json", '{\n  "hooks": {},\n  "mcpServers": {}\n}\n'),
    ("opencode", ".config/opencode/opencode.json", '{\n  "mcp": {\n    "a": {"type": "remote",}, // mine\n  },\n}\n'),
    ("opencode", ".config/opencode/opencode.json", '{"theme": "dark",}'),
    ("hermes", ".hermes/config.yaml", "hooks: {}\nmodel: x\n"),
    ("hermes", ".hermes/config.yaml", "hooks:\n  pre_llm_call:\n  - command: a\n    timeout: 3  # mine\n\n# end\nb: 1"),
    ("hermes", ".hermes/config.yaml", "hooks:\r\n    pre_llm_call: [{command: a}]\r\n    post_tool_call: ~\r\n"),
    ("copilot", ".copilot/hooks/mine.json", "{}"),
    ("pi", ".pi/agent/extensions/mine.js", "export default () => {};"),
]


def findings(box, host, **options):
    return [one for one in box.json("doctor", code=None, **options)["findings"] if one["check"] == host]


def statuses(box, *words):
    return [row["status"] for row in box.json(*words)["results"]]


@pytest.mark.parametrize(("host", "path", "text"), FILES)
def test_the_users_own_hooks_stay_and_uninstall_restores_every_byte(box, host, path, text):
    write(box.home / path, text)
    before = files_below(box.home, skip=[".claude"])
    assert set(statuses(box, "install", f"--{host}")) == {"INSTALLED"}
    assert set(statuses(box, "install", f"--{host}")) == {"ALREADY-INSTALLED"}
    if host == "hermes":
        assert "--host hermes" in yaml.safe_load((box.home / path).read_text())["hooks"]["pre_llm_call"][-1]["command"]
    assert "prompt hook ran" in str(findings(box, host))
    box.run("uninstall", f"--{host}")
    assert files_below(box.home, skip=[".claude"]) == before and not (box.state / "plugin").exists()


@pytest.mark.parametrize("text", ['{\n  "a": 1 // c\n}', "{\n  // c\n}", '{"hooks": {/*x*/}}'])
def test_comments_survive_a_replaced_entry_and_a_key_that_came_after_it(box, text):
    path = write(box.home / ".gemini" / "settings.json", text)
    (box.root / "bin" / "singular").symlink_to(box.archive)
    for words in (["install"], ["install", "--force", "--entry", "bin"], ["uninstall"]):
        box.run(*words, "--gemini")
    assert path.read_text() == text
    box.run("install", "--gemini")
    write(path, with_value(JSON_WITH_COMMENTS, path.read_text(), ("later",), 2)[0])
    box.run("uninstall", "--gemini")
    assert value_at(JSON_WITH_COMMENTS, path.read_text(), ()) == {**value_at(JSON_WITH_COMMENTS, text, ()), "later": 2}
    assert path.read_text().count("/") == text.count("/")


def test_the_command_stays_while_an_entry_starts_it(box):
    box.env["PATH"] += f":{box.home / '.local' / 'bin'}"
    box.run("install", "--cursor")
    box.run("install", "--opencode", "--entry", "bin")
    assert "still used by" in box.run("uninstall", "--cursor").stdout
    box.run("uninstall", "--opencode")
    assert not (box.state / "plugin").exists()


@pytest.mark.slow
def test_uninstall_finds_what_the_first_release_wrote_where_the_host_does_not_look(box):
    box.env["GEMINI_CLI_HOME"] = box.root / "moved"
    run_archive(box, first_release(box), "install", "--gemini")
    box.run("uninstall", "--gemini")
    assert not (box.home / ".gemini").exists()


def test_what_the_user_added_to_a_file_of_ours_is_kept_as_a_backup(box):
    box.run("install", "--pi", "--copilot")
    path = box.home / ".pi" / "agent" / "extensions" / "singular.js"
    edited = write(path, path.read_text() + "// mine").read_text()
    box.run("uninstall", "--pi", "--copilot")
    assert [backup.read_text() for backup in (box.state / "host-backups").iterdir()] == [edited]


def test_purge_removes_every_hosts_files_and_folders(box):
    box.run("install", "--gemini", "--copilot", "--opencode", "--hermes", "--pi", "--qwen")
    box.run("install", "--copilot", "--opencode", "--pi", "--scope", "project")
    box.run("uninstall", "--purge")
    assert not [path.name for path in (*box.home.iterdir(), *box.project.iterdir()) if path.name != ".claude"]


@pytest.mark.slow
def test_the_first_releases_entries_are_upgraded_in_place(box):
    write(box.home / ".hermes" / "config.yaml", "model: x  # mine\n")
    before = files_below(box.home, skip=[".claude"])
    run_archive(box, first_release(box), "install", "--gemini", "--hermes", "--codex")
    run_archive(box, first_release(box), "install", "--hermes", "--scope", "project")
    approved = (box.home / ".codex" / "hooks.json").read_bytes()
    assert "Gemini CLI gets no hints" in str(findings(box, "gemini")) and "never reads" in str(findings(box, "hermes"))

    assert "install --gemini`" in box.run("update").stdout
    assert statuses(box, "install", "--gemini", "--hermes", "--codex") == [*["ALREADY-INSTALLED"] * 2, *["UPDATED"] * 2]
    assert set(statuses(box, "install", "--gemini", "--hermes")) == {"ALREADY-INSTALLED"}
    config = yaml.safe_load((box.home / ".hermes" / "config.yaml").read_text())
    assert config["mcp_servers"]["singular"]["env"] == {"SINGULAR_HOST": "hermes"} and len(config["hooks"]) == 2
    assert "approval again" not in box.run("install", "--codex", "--force").stdout
    assert (box.home / ".codex" / "hooks.json").read_bytes() == approved

    box.run("uninstall", "--hermes", "--scope", "project")
    box.run("uninstall", "--all")
    assert files_below(box.home, skip=[".claude"]) == before and not list(box.project.iterdir())


def test_a_changed_command_needs_force_and_a_new_approval(box):
    box.run("install", "--hermes")
    path = box.home / ".hermes" / "config.yaml"
    edited = write(path, path.read_text().replace("/bin/sh ", "dash ")).read_text()
    assert "--force replaces it" in box.run("install", "--hermes").stdout and path.read_text() == edited
    assert "needs your approval again" in box.run("install", "--hermes", "--force").stdout
    box.run("uninstall", "--hermes")
    assert not path.parent.exists()


def test_a_script_of_our_name_that_is_not_ours_goes_only_by_force_and_is_kept(box):
    path = write(box.home / ".pi" / "agent" / "extensions" / "singular.js", "// mine")
    box.run("install", "--pi"), box.run("uninstall", "--pi")
    assert path.read_text() == "// mine"
    box.run("install", "--pi", "--force")
    assert [backup.read_text() for backup in (box.state / "host-backups").iterdir()] == ["// mine"]


def test_a_file_that_a_team_shares_names_no_path_of_this_machine(box):
    (box.root / "bin" / "singular").symlink_to(box.archive)
    box.run("install", "--gemini", "--pi", "--copilot", "--scope", "project", "--entry", "bin")
    written = files_below(box.project)
    assert (
        len(list(filter(None, written.values()))) == 5
        and str(box.root) not in str(written)
        and not (box.state / "plugin").exists()
    )
    box.run("uninstall", "--all", "--scope", "project")
    assert not list(box.project.iterdir())


def test_a_bare_install_names_the_other_hosts_that_lack_singular(box, claude):
    (box.home / ".gemini").mkdir()
    write(box.root / "bin" / "opencode", "#!/bin/sh\ntouch $HOME/started\n").chmod(0o755)
    assert "install --gemini --opencode`" in box.run("install").stdout and not (box.home / "started").exists()
    box.run("install", "--gemini", "--opencode")
    assert "Also found" not in box.run("install").stdout


@pytest.mark.parametrize("host", ["gemini", "copilot", "opencode", "hermes", "pi", "qwen"])
def test_doctor_notices_a_hook_that_finds_no_python(box, host):
    box.run("install", f"--{host}")
    write(box.state / "plugin" / "launch.py", "")
    # The hook itself says so only once.
    for _ in range(2):
        assert any(one["status"] == "fail" and "Python" in one["message"] for one in findings(box, host))


@pytest.mark.parametrize(
    ("host", "path", "switch"),
    [
        ("gemini", "project/.gemini/settings.json", {"hooksConfig": {"disabled": ["singular-prompt"]}}),
        ("qwen", "project/.qwen/settings.json", {"disableAllHooks": True}),
        ("copilot", "home/.copilot/settings.json", {"disableAllHooks": True}),
    ],
)
def test_doctor_notices_hooks_that_are_switched_off(box, host, path, switch):
    box.run("install", f"--{host}")
    assert "switched off" not in str(findings(box, host))
    write(box.root / path, switch)
    assert "switched off" in str(findings(box, host))


def test_doctor_notices_a_folder_that_gemini_does_not_trust(box):
    box.run("install", "--gemini")
    rules = box.home / ".gemini" / "trustedFolders.json"
    for content, is_trusted in (
        ({}, False),
        ({str(box.root / "other"): "TRUST_PARENT"}, True),
        ({str(box.root): "TRUST_FOLDER", str(box.project): "DO_NOT_TRUST"}, False),
    ):
        write(rules, content)
        assert ("does not trust" not in str(findings(box, "gemini"))) == is_trusted


def test_someone_without_claude_code_is_told_of_their_own_host(box):
    box.add_skill(*TIDES, root=box.home / ".gemini" / "skills")
    box.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    assert "install --gemini" in box.run("install", code=1).stderr
    box.run("install", "--gemini")
    status = box.run("status").stdout
    assert "Gemini CLI: set up, with 1 skill" in status and "put some" not in status and " install`" not in status
    assert {one["check"] for one in box.json("doctor")["findings"] if one["status"] != "ok"} <= {"seams", "sandbox"}
    assert "--host gemini" in box.run("route", "tide table").stderr + box.run("skills", "list").stderr
    assert TIDES[0] in box.run("skills", "list", "--host", "gemini").stdout
    assert "Claude Code" not in box.run("stats").stdout


def test_slim_needs_the_script_and_ends_with_it(box):
    def is_dropped():
        return "dropListing" in box.run("hook", "prompt", "--host", "pi", stdin='{"prompt": "hello"}').stdout

    box.add_skill(*TIDES, root=box.home / ".agents" / "skills")
    assert "install --pi" in box.run("slim", "--host", "pi", code=1).stderr
    box.run("install", "--pi", "--opencode")
    assert "Nothing was changed" in box.run("slim").stdout and not is_dropped()
    assert list(box.json("slim", "--host", "pi", "--yes")["hosts"]) == ["pi"] and is_dropped()
    box.run("uninstall", "--opencode")
    assert is_dropped()
    box.run("uninstall", "--pi")
    assert not is_dropped() and not (box.state / "slim.json").exists()
