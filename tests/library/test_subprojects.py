"""Packages below the start folder that have skills of their own."""

import time

import pytest

from singular.config.context import Context
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.library.project import subprojects
from singular.library.project import survey as project
from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES, listed, routed
from support.server import Server


def add_package(box, path, *skill):
    return box.add_skill(*skill, root=box.project / path / ".claude" / "skills")


def library(box):
    return Library(Context(str(box.project), in_host=True, variables=box.environment()), CLAUDE)


def test_every_package_of_a_large_repository_is_found(box):
    for number in range(400):
        add_package(box, f"packages/p{number}", f"chore-{number}", "Does a chore.")
    file = add_package(box, "packages/z/a/b/c/tests/d", *TIDES)
    assert len(listed(box)) == 401 and str(file) in box.prompt(TIDE_PROMPT)


def test_the_hook_sees_a_new_package_after_route(box):
    add_package(box, "packages/kiln", *KILN)
    time.sleep(0.05)  # A folder that has only just changed is looked at again anyway.
    assert KILN[0] in box.prompt(KILN_PROMPT)
    box.settle()
    add_package(box, "packages/sea", *TIDES)
    assert routed(box, TIDE_PROMPT)["shown"] == [TIDES[0]]
    assert TIDES[0] in box.prompt(TIDE_PROMPT)


def test_a_reload_finds_a_new_package(box):
    server = Server(box)
    assert server.names() == []
    add_package(box, "packages/sea", *TIDES)
    assert server.call("reload")["added"] == [TIDES[0]]


def test_dependencies_and_other_worktrees_are_not_packages(box):
    for path in ("node_modules/x", "vendor/x", "tests/fixtures/x", ".claude/worktrees/x", ".venv/x"):
        add_package(box, path, *TIDES)
    (box.project / "link").symlink_to(box.project / "vendor")
    assert listed(box) == {}


def test_a_hook_leaves_a_long_search_to_the_background_and_keeps_its_result(box, monkeypatch):
    monkeypatch.setattr(project, "FIRST_SEARCH_SECONDS", -1)
    monkeypatch.setattr(project, "NEXT_SEARCH_SECONDS", -1)
    add_package(box, "packages/sea", *TIDES)
    in_hook = library(box)
    in_hook.open_with_deadline()
    assert in_hook.is_behind and in_hook.listing() == []
    box.run("job", "index", box.project)
    (box.project / "new-file").touch()
    later = library(box)
    later.open_with_deadline()
    assert [skill.name for skill in later.listing()] == [TIDES[0]]
    later.close()


@pytest.mark.parametrize(
    "limit, value, named, found",
    [("MAX_FOLDERS", 3, "3 folders", 2), ("MAX_SUBPROJECTS", 1, "1 packages", 1), ("MAX_SECONDS", -1, "-1 seconds", 0)],
)
def test_a_limit_is_listed_among_the_skipped(box, monkeypatch, limit, value, named, found):
    monkeypatch.setattr(subprojects, limit, value)
    for name in "abc":
        add_package(box, name, name, "Does a chore.")
    limited = library(box)
    limited.refresh()
    *usable, stopped = limited.listing()
    limited.close()
    assert len(usable) == found and f"limit of {named}" in stopped.excluded


def test_the_command_shows_the_limit(box):
    for number in range(subprojects.MAX_SUBPROJECTS + 1):
        (box.project / f"p{number}" / ".claude" / "skills").mkdir(parents=True)
    assert "limit of 2,000 packages" in box.run("skills", "list", "--skipped").stdout
