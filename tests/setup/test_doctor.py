import shutil

import pytest

from singular import __version__
from singular.hosts.codex import HOST as CODEX
from support.releases import OLDER, archive_as
from support.sandbox import skill_text, write

NO_OVERRIDES = {"SINGULAR_REGISTRY_BASE": None, "SINGULAR_GIT_BASE": None}


def findings(box, code, **options):
    found = box.json("doctor", code=code, **options)["findings"]
    assert all(finding["fix"] for finding in found if finding["status"] != "ok")
    return [" ".join((each["status"], each["check"], each["message"], each["fix"])) for each in found]


def has(found, start, words):
    return any(line.startswith(start) and words in line for line in found)


def test_a_healthy_installation_routes_for_real_and_leaves_no_usage(box, installed):
    box.config(mode="local", offline=True)
    box.add_skill("kiln", "Fire and glaze stoneware pottery in a kiln")
    found = findings(box, 0, env=NO_OVERRIDES)
    assert all(line.startswith("ok") for line in found), found
    assert has(found, "ok hook", "named kiln") and has(found, "ok server", __version__)
    assert {line.split()[1] for line in found} >= {"python", "git", "claude", "plugin", "index", "sandbox"}
    assert not (box.state / "usage.log").exists()


def test_nothing_installed(box):
    found = findings(box, 1, env={"PATH": box.root / "bin"})
    assert has(found, "fail plugin", "singular install") and has(found, "warn seams", "SINGULAR_GIT_BASE")
    assert has(found, "warn git", "not on PATH") and has(found, "warn claude", "not on PATH")


def test_one_run_names_every_fault_in_the_settings(box, installed):
    box.config(maxLocalSkills="three", alowlist=[])
    project = {"disableAllHooks": True, "enabledPlugins": {"singular@singular": False}}
    settings = write(box.project / ".claude" / "settings.json", project)
    write(box.project / ".claude" / "skills" / "singular" / "SKILL.md", skill_text("singular", "Mine"))
    found = findings(box, 1)
    assert has(found, "fail config", "maxLocalSkills") and has(found, "warn config", 'did you mean "allowlist"')
    assert has(found, "fail hooks", str(settings)) and has(found, "fail plugin", str(settings))
    assert has(found, "warn command", "/singular:singular")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["singular.pyz", "launch.sh", "launch.py", "hooks/hooks.json"])
def test_a_hook_that_cannot_run_is_found_though_it_is_silent_and_the_fix_works(box, installed, name):
    write(box.claude / "plugins" / "data" / "singular-singular" / "could-not-start", "")
    (installed / name).write_text("(garbled")
    found = findings(box, 1)
    assert has(found, "fail hook", "install --force") and has(found, "fail files", "singular install")
    box.run("install", "--force")
    findings(box, 0)


def test_no_python_for_the_hooks(box, installed):
    (box.root / "bin" / "python3").unlink()
    assert has(findings(box, 1, env={"PATH": box.root / "bin"}), "fail hook", "no Python 3.9")


@pytest.mark.slow
def test_an_old_or_missing_plugin(box, installed):
    box.run("update", "--from", archive_as(box, OLDER))
    assert has(findings(box, 0), "warn version", "singular update")
    shutil.rmtree(installed)
    assert has(findings(box, 1), "fail files", "missing")


@pytest.mark.slow
def test_other_hosts_are_tried_but_a_projects_command_is_never_run(box):
    box.run("install", "--codex")
    ran = box.root / "ran"
    write(
        box.project / ".mcp.json", {"mcpServers": {"singular": {"command": "sh", "args": ["-c", f": >{ran}", "serve"]}}}
    )
    write(
        box.home / ".cursor" / "mcp.json", {"mcpServers": {"singular": {"command": "/gone/python", "args": ["serve"]}}}
    )
    found = findings(box, 1)
    assert has(found, "ok codex", "server answered") and has(found, "warn codex", CODEX.advice)
    assert has(found, "fail cursor", "singular install --cursor --force") and not ran.exists()


@pytest.mark.slow
def test_it_obeys_the_default_config_as_the_hooks_do(box, claude):
    box.add_skill("kiln", "Fire and glaze stoneware pottery in a kiln")
    box.config(blacklist=["kiln"])
    box.env["SINGULAR_HOME"] = box.root / "own"
    box.run("install")
    found = findings(box, 0)
    assert has(found, "ok hook", "no skill to test it with") and has(found, "warn environment", '"blacklist"')
    prompt = "fire and glaze my stoneware pottery in the kiln"
    assert "kiln" not in box.run("route", prompt).stdout and box.prompt(prompt) == ""
    write(box.state / "config.json", {})
    assert "kiln" in box.run("route", prompt).stdout and "kiln" in box.prompt(prompt)


@pytest.mark.slow
def test_pinned_skills_and_a_projects_variables_are_no_failure_of_the_hook(box, installed):
    box.config(pinnedSkills=["anthropics/skills@kiln"])
    write(box.project / ".claude" / "settings.json", {"env": {"CODEX_HOME": str(box.root / "codex")}})
    found = findings(box, 0, env={"CODEX_HOME": box.root / "codex"})
    assert has(found, "ok hook", "ran") and has(found, "warn environment", "Ignored CODEX_HOME")
