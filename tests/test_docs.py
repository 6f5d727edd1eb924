"""The manual is true: generated pages are current, links lead somewhere, and commands and settings exist."""

import re
import shlex
import subprocess
import sys

import pytest

from singular.commands.framework import parsing
from singular.system.errors import UsageError
from support.sandbox import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def shell_lines(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [line for block in blocks for line in block.splitlines()]


def test_the_reference_pages_are_those_of_the_tables():
    subprocess.run([sys.executable, REPOSITORY / "tools" / "generate_reference.py", "--check"], check=True)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@each_page
def test_the_commands_shown_are_understood(page):
    for line in shell_lines(page):
        found = re.match(r"(?:singular|python3 \S*singular\.pyz) ([^|>]*)", line)
        words = shlex.split(found[1], comments=True) if found else []
        if words and words[0] not in ("hook", "--version"):
            try:
                parsing.parse(words)
            except UsageError as error:
                pytest.fail(f"{line}: {error}")


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8") for page in PAGES[1:])


def test_the_readmes_first_command_prints_what_the_readme_shows(bare):
    command = shell_lines(PAGES[0])[0].replace("plugin/singular.pyz", shlex.quote(str(bare.archive)))
    output = subprocess.check_output(command, shell=True, cwd=REPOSITORY, env=bare.environment(), text=True)
    start = output.partition(" If it does")[0]
    assert "postmortem-writing" in start and start in PAGES[0].read_text(encoding="utf-8")
