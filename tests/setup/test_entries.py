"""Singular's entries in the files of each host."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from singular import __version__
from support.releases import files_below, leftovers
from support.sandbox import REPOSITORY, context_of, write

tomllib = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli")

THEIR_JSON = '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"other": {"command": "x", "env": {"TOKEN": "s3cret"}}\r\n\t}\r\n}'
THEIR_TOML = '[mcp_servers.other]\n# on-call only\ncolour = 3\nenv = { TOKEN = "s3cret" }'
THEIR_YAML = "mcp_servers:\n    other:   # on-call only\n        env: {TOKEN: s3cret}\nnote: |\n  kept\n"
# host: (the user's file, the project's, its reader, the key of its servers, a file as a user has it)
HOSTS = {
    "claude": (".claude.json", ".mcp.json", json.loads, "mcpServers", THEIR_JSON),
    "codex": (".codex/config.toml", ".codex/config.toml", tomllib.loads, "mcp_servers", THEIR_TOML),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", json.loads, "mcpServers", THEIR_JSON),
    "hermes": (".hermes/config.yaml", ".hermes/config.yaml", yaml.safe_load, "mcp_servers", THEIR_YAML),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", json.loads, "mcpServers", THEIR_JSON),
}
EVERY_FLAG = [f"--{host}" for host in HOSTS]


def entry_of(box, host, scope="user"):
    own, in_project, read, key, _ = HOSTS[host]
    path = box.home / own if scope == "user" else box.project / in_project
    return read(path.read_text("utf-8-sig"))[key].get("singular")


def statuses(box, *words, **options):
    return [row["status"] for row in box.json(*words, **options)["results"]]


@pytest.mark.parametrize("host", HOSTS)
def test_install_then_uninstall_restores_bytes_mode_and_link(box, host):
    real = write(box.root / "dotfiles" / "file", HOSTS[host][4])
    real.chmod(0o640)
    link = box.home / HOSTS[host][0]
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(real)
    before = files_below(box.home, skip=[".claude"])
    assert f"[{host}] INSTALLED {link}" in box.run("install", f"--{host}", "--scope", "global").stdout
    entry = entry_of(box, host)
    assert entry["args"] == ["-I", "-S", str(box.state / "plugin" / "launch.py"), "serve"]
    assert subprocess.check_output([entry["command"], *entry["args"][:3], "--version"], env=box.environment())
    assert set(statuses(box, "install", f"--{host}")) == {"ALREADY-INSTALLED"}
    assert set(statuses(box, "uninstall", f"--{host}")) == {"UNINSTALLED"}
    assert files_below(box.home, skip=[".claude"]) == before and not leftovers(box)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_files_and_folders_that_were_made_are_removed(box):
    box.run("install", *EVERY_FLAG, "--scope", "project", code=1)
    assert all(entry_of(box, host, "project") for host in HOSTS if host != "hermes")
    box.run("uninstall", "--all", "--scope", "project")
    assert not os.listdir(box.project)


def test_what_was_added_since_survives_uninstall(box):
    box.run("install", "--cursor")
    path = box.home / ".cursor" / "mcp.json"
    write(path, {"mcpServers": {"singular": entry_of(box, "cursor"), "later": {"command": "x"}}})
    box.run("uninstall", "--cursor")
    assert json.loads(path.read_text()) == {"mcpServers": {"later": {"command": "x"}}}


def test_a_dry_run_shows_our_entry_alone_unless_asked(box):
    for own, *_, text in HOSTS.values():
        write(box.home / own, text)
    before = files_below(box.home, skip=["runtime"])
    printed = box.run("install", "--all", "--dry-run").stdout
    assert printed.count("launch.py") == 5 and "s3cret" not in printed
    assert "s3cret" in box.run("install", "--all", "--dry-run", "--show-full-config").stdout
    assert files_below(box.home, skip=["runtime"]) == before


def test_a_broken_file_is_left_with_the_snippet_and_stops_no_other_host(box):
    broken = [
        write(box.home / ".codex" / "config.toml", "[half"),
        write(box.home / ".hermes" / "config.yaml", b"a: \xe9"),
    ]
    done = box.run("install", "--codex", "--cursor", "--hermes", code=1)
    assert "[mcp_servers.singular]" in done.stdout and "line 1" in done.stderr and "UTF-8" in done.stderr
    assert [path.read_bytes() for path in broken] == [b"[half", b"a: \xe9"] and entry_of(box, "cursor")


def test_all_takes_hosts_with_a_file_or_a_command(box):
    alone = {"PATH": box.root / "bin"}
    assert "no host was found" in box.run("install", "--all", code=1, env=alone).stderr
    for name, status in (("gemini", 0), ("cursor", 1)):
        write(box.root / "bin" / name, f"#!/bin/sh\nexit {status}\n").chmod(0o755)
    moved = write(box.root / "moved" / "config.yaml", "")
    rows = box.json("install", "--all", env={**alone, "HERMES_HOME": moved.parent})["results"]
    assert [row["host"] for row in rows] == ["hermes", "gemini"] and "singular" in moved.read_text()


def test_force_replaces_the_command_and_keeps_the_users_keys(box):
    old = '[mcp_servers.singular]\ncommand = "old"\nargs = ["serve"]\nwait = 2.5\n[mcp_servers.singular.env]\nA = "b"\n'
    path = write(box.home / ".codex" / "config.toml", old)
    assert "--force" in box.run("install", "--codex").stdout and path.read_text() == old
    assert statuses(box, "install", "--codex", "--force")[0] == "UPDATED"
    entry = entry_of(box, "codex")
    assert (entry["wait"], entry["env"]) == (2.5, {"A": "b"}) and entry["command"] != "old"


def test_an_entry_of_our_name_that_is_not_ours_goes_only_by_force_and_is_kept(box):
    path = write(box.home / ".cursor" / "mcp.json", {"mcpServers": {"singular": {"url": "http://example.invalid"}}})
    before = path.read_bytes()
    assert statuses(box, "uninstall", "--cursor") == ["NOT-INSTALLED"] and path.read_bytes() == before
    box.run("install", "--cursor", "--force")
    assert "url" not in entry_of(box, "cursor")
    assert [backup.read_bytes() for backup in (box.state / "host-backups").iterdir()] == [before]


def test_other_commands_are_probed_before_they_are_written(box):
    assert "no `singular` on PATH" in box.run("install", "--cursor", "--entry", "bin", code=1).stderr
    command = write(box.root / "bin" / "singular", "#!/bin/sh\necho 0.0.1\n")
    command.chmod(0o755)
    assert f"not {__version__}" in box.run("install", "--cursor", "--entry", "bin", code=1).stderr
    assert "failed" in box.run("install", "--cursor", "--binary-path", write(box.root / "x.pyz", "("), code=1).stderr
    assert not (box.home / ".cursor").exists()
    shutil.copy(box.archive, command)
    box.run("install", "--cursor", "--entry", "bin")
    assert entry_of(box, "cursor") == {"command": "singular", "args": ["serve"]}
    box.run("install", "--gemini", "--binary-path", box.archive)
    assert entry_of(box, "gemini")["args"] == ["-I", "-S", str(box.archive), "serve"]
    box.run("install", "--cursor", "--entry", "npx", code=2)


def test_claude_code_never_has_the_server_twice(box, claude):
    own = write(box.home / ".claude.json", "{}")
    box.run("install", "--claude")
    box.run("install", "--claude", "--scope", "project")
    box.run("install", cwd=box.home)
    assert own.read_text() == "{}" and not os.listdir(box.project)
    assert statuses(box, "install", "--all", env={"PATH": box.root / "bin"}) == ["ALREADY-INSTALLED"]
    assert own.read_text() == "{}"


def test_the_plugin_leaves_a_teammates_project_entry_and_says_so(box, claude):
    shared = write(box.project / ".mcp.json", {"mcpServers": {"singular": {"command": "singular", "args": ["serve"]}}})
    assert "uninstall --claude --scope project" in box.run("install").stdout and "singular" in shared.read_text()


def test_codex_gets_no_second_hooks_beside_the_plugin(box):
    write(box.home / ".codex" / "config.toml", '[plugins."singular@singular"]\nenabled = true\n')
    assert statuses(box, "install", "--codex") == ["INSTALLED", "ALREADY-INSTALLED"]
    assert not (box.home / ".codex" / "hooks.json").exists()


def test_codex_hooks_go_last_and_route_from_a_path_that_needs_quoting(box):
    box.env["SINGULAR_HOME"] = box.root / "Jo's $état `x`"
    theirs = {"hooks": [{"type": "command", "command": "true"}]}
    path = write(box.home / ".codex" / "hooks.json", {"hooks": {"UserPromptSubmit": [theirs]}})
    before = path.read_bytes()
    box.add_skill("kiln", "Fire and glaze stoneware pottery in a kiln", root=box.home / ".agents" / "skills")
    box.run("install", "--codex")
    first, ours = json.loads(path.read_text())["hooks"]["UserPromptSubmit"]
    event = json.dumps({"prompt": "fire and glaze stoneware pottery in the kiln", "cwd": str(box.project)}).encode()
    variables = box.environment({"SINGULAR_HOME": None})
    reply = subprocess.check_output(ours["hooks"][0]["command"], shell=True, input=event, env=variables)
    assert first == theirs and "kiln" in context_of(json.loads(reply))
    assert entry_of(box, "codex")["env"] == {"SINGULAR_HOME": str(box.env["SINGULAR_HOME"])}
    assert statuses(box, "install", "--codex", "--scope", "project") == ["INSTALLED", "ALREADY-INSTALLED"]
    box.run("uninstall", "--codex")
    assert path.read_bytes() == before


def test_the_sample_records_still_open_and_newer_ones_are_refused(box):
    samples = REPOSITORY / "tests" / "formats" / "samples"
    box.run("install", "--cursor")
    ledger = write(box.state / "hosts.json", (samples / "hosts.json").read_text().replace("/home/me", str(box.home)))
    record = shutil.copy(samples / "install.json", box.state / "plugin")
    assert "/home/me/singular.pyz does not exist" in box.run("update", code=1).stderr
    for path in (ledger, box.state / "plugin" / os.path.basename(record)):
        kept = path.read_bytes()
        write(path, {"version": 2})
        assert "newer Singular" in box.run("install", "--gemini", code=1).stderr
        assert json.loads(path.read_text()) == {"version": 2}
        write(path, kept)
    box.run("uninstall", "--cursor")
    assert not (box.home / ".cursor").exists()
