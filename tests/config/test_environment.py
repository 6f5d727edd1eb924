"""A project's variables can only lower privilege."""

import pytest

from support.library import TIDE_PROMPT, TIDES
from support.sandbox import write


@pytest.mark.parametrize(
    "configured, wanted, expected",
    [("suggest", "off", "off"), ("suggest", " Local", "local"), ("local", "auto", "local"), ("local", "loud", "local")],
)
def test_the_environment_only_lowers_the_mode(box, configured, wanted, expected):
    box.config(mode=configured)
    status = box.json("status", env={"SINGULAR_MODE": wanted})
    assert status["mode"] == expected and bool(status["warnings"]) is (expected == configured)


@pytest.mark.parametrize("variable", ["SINGULAR_HOME", "SINGULAR_GIT_BASE", "SINGULAR_SKILLS_DIR"])
@pytest.mark.parametrize("where", [".state", "{project}/.state", "{project}", "{root}", "{root}/link/state"])
def test_paths_inside_or_above_the_project_are_ignored(box, variable, where):
    (box.root / "link").symlink_to(box.project)
    value = where.format(project=box.project, root=box.root)
    status = box.json("status", env={variable: value})
    assert status["stateDir"] == str(box.state) and variable not in status["seams"]
    assert variable in status["warnings"][0] and not list(box.project.iterdir())


def test_the_project_is_the_whole_repository_wherever_the_model_has_gone(box):
    (box.project / ".git").mkdir()
    (box.project / "src").mkdir()
    write(box.project / "state" / "config.json", {"mode": "off"})
    box.add_skill(*TIDES)
    for session, start in enumerate((box.project, box.project / "src")):
        variables = {"SINGULAR_HOME": box.project / "state", "CLAUDE_PROJECT_DIR": start}
        assert box.prompt(TIDE_PROMPT, cwd=box.project / "src", env=variables, session=str(session))
    assert len(list((box.project / "state").iterdir())) == 1


def test_a_redirected_state_directory_never_gets_auto(bare):
    variables = {"SINGULAR_HOME": bare.root / "state"}
    assert "default config" in bare.run("mode", "auto", env=variables, code=1).stderr
    write(bare.root / "state" / "config.json", {"mode": "auto"})
    assert bare.json("mode", env=variables)["mode"] == "suggest"
    assert bare.json("mode", env={**variables, "SINGULAR_TEST_ALLOW_AUTO": "1"})["mode"] == "auto"
    assert not list(bare.home.iterdir())


@pytest.mark.parametrize(
    "url, is_accepted",
    [
        ("http://localhost:1", True),
        ("https://[::1]:1/base/", True),
        ("https://example.com", False),
        ("http://127.0.0.1.example.com", False),
        ("http://localhost:1@example.com", False),
        ("file://localhost/x", False),
    ],
)
def test_the_registry_override_takes_loopback_only(box, url, is_accepted):
    box.config(offline=True)
    assert ("SINGULAR_REGISTRY_BASE" in box.json("status", env={"SINGULAR_REGISTRY_BASE": url})["seams"]) is is_accepted


def test_active_test_overrides_are_shown(box):
    assert "TEST OVERRIDES ACTIVE" in box.run("status").stdout


def test_a_home_inside_the_project_stops_singular(bare):
    variables = {"HOME": bare.project / "home"}
    assert "HOME" in bare.run("mode", "local", env=variables, code=1).stderr
    assert "HOME" in bare.hook("SessionStart", env=variables)["systemMessage"]
    assert bare.hook("UserPromptSubmit", prompt=TIDE_PROMPT, env=variables) == {}
    assert not list(bare.project.iterdir()) and not list(bare.home.iterdir())


def test_running_in_the_home_or_in_the_root_is_ordinary(box):
    box.add_skill(*TIDES)
    for folder in (box.home, "/"):
        assert "tide-table" in box.prompt(TIDE_PROMPT, cwd=folder, session=str(folder))
        assert box.json("status", cwd=folder)["warnings"] == []


def test_hooks_ignore_skillforge_variables(box):
    box.add_skill(*TIDES, root=box.root / "library")
    assert box.prompt(TIDE_PROMPT, env={"SKILLFORGE_FOLDERS": box.root / "library"}) == ""


def test_an_empty_state_folder_does_not_undo_what_the_user_forbade(box):
    box.add_skill(*TIDES)
    box.config(mode="local", blacklist=["tide-table"], allowlist=["anthropics/skills", "acme"])
    variables = {"SINGULAR_HOME": box.root / "nowhere"}
    assert box.prompt(TIDE_PROMPT, env=variables) == ""
    assert "Mode: local" in box.slash("mode", env=variables)["systemMessage"]
    for reference in ("microsoft/skills@a", "acme/skills@a"):
        assert "allowlist" in box.slash(f"load {reference}", env=variables)["systemMessage"]
