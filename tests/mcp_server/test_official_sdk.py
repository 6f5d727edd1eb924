import asyncio
import json
import random

import pytest

from support.sandbox import skill_text, write
from support.server import Server
from support.skill_grammar import frontmatter_case

mcp = pytest.importorskip("mcp", reason="the official SDK needs Python 3.10")
from mcp.extensions.skills._frontmatter import parse_frontmatter  # noqa: E402
from mcp.extensions.skills.client import SkillsClient  # noqa: E402


def server_of(box):
    command, *args = box.command("serve")
    return mcp.StdioServerParameters(command=command, args=args, env=box.environment(), cwd=str(box.project))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_uses_every_tool(box, mode):
    box.add_skill("tide-table", "Works out high and low tides for a harbour.", "Read the almanac.")

    async def use():
        async with mcp.Client(server_of(box), mode=mode) as client:

            async def call(tool, **arguments):
                return json.loads((await client.call_tool(f"skills__{tool}", arguments)).content[0].text)

            assert client.protocol_version == ("2026-07-28" if mode == "auto" else "2025-11-25")
            tools = (await client.list_tools()).tools
            assert [tool.name[8:] for tool in tools] == ["list", "get", "invoke", "configure", "reload"]
            assert [tool.annotations.read_only_hint for tool in tools[:4]] == [True, True, False, False]
            assert (await call("list", search="when is low tide"))["skills"][0]["name"] == "tide-table"
            assert (await call("get", name="tide-table"))["body"] == "Read the almanac.\n"
            assert (await call("invoke", name="tide-table", input="Dover"))["output"].endswith("## Input\nDover")
            assert (await call("configure", action="list_folders"))["totalSkills"] == 1
            assert (await call("reload"))["loaded"] == 1
            assert (await client.call_tool("skills__get", {"name": 3})).is_error

    asyncio.run(use())
    box.settle()


def test_the_sdk_lists_and_verifies_every_skill_and_file(box):
    files = {"references/a b#1%.md": b"Notes.\r\n", "assets/窑.png": b"\x89PNG\xff\0", "empty": b""}
    for path, data in files.items():
        write(box.skills / "tide-table" / path, data)
    extra = "version: 1.10\nreviewed: yes\nmetadata:\n  since: 2026-01-01\n  mask: 0x1F\n  limit: 1e3\n  code: 010"
    write(
        box.skills / "tide-table/SKILL.md",
        "\ufeff" + skill_text("tide-table", "Tides.", "Go.", extra).replace("\n", "\r\n"),
    )
    write(box.skills / "Other Folder/SKILL.md", skill_text("renamed", "Has another folder."))
    for number in range(110):
        box.add_skill(f"chore-{number}", "Does a chore.")

    async def use():
        async with mcp.Client(server_of(box)) as client:
            skills = SkillsClient(client)
            listed = {skill.name: skill for skill in (await skills.list_skills()).skills}
            assert len(listed) == 112 and (await client.list_resources()).resources == []
            for skill in (listed["tide-table"], listed["renamed"]):
                assert (await skills.get_skill(skill.uri)).skill == skill
                await skills.read_file(skill, "SKILL.md")  # It checks the size, the digest and the frontmatter.
            assert {path: (await skills.read_file(listed["tide-table"], path)).content for path in files} == files
            children = (await skills.read_directory("skill://tide-table")).resources
            assert [one.name for one in children if one.mime_type == "inode/directory"] == ["assets", "references"]
            with pytest.raises(mcp.MCPError) as refusal:
                await skills.get_skill("skill://absent/SKILL.md")
            assert refusal.value.code == -32602

    asyncio.run(use())
    box.settle()


def test_frontmatter_is_listed_exactly_as_the_sdk_reads_it_or_not_at_all(box):
    pick, texts = random.Random(0), {}
    values = ["on", "~", "-0", "+1.", ".5", "1_000", "0o17", ".inf", "{1: a}", "[no, 'no']", "&a b", "!!int 3", "a\tb"]
    for number in range(1000):
        odd = frontmatter_case(pick).replace("\n", f"\nname: s{number}\ndescription: d\n", 1)
        plain = skill_text(f"s{number}", "d", extra=f"value: {values[number % len(values)]}")
        texts[f"s{number}"] = plain if number < len(values) else odd
        write(box.skills / f"s{number}" / "SKILL.md", texts[f"s{number}"])
    entries = Server(box).listed_skills()
    assert len(entries) > 20
    for entry in entries:
        text = texts[entry["uri"].split("/")[2]]
        assert json.dumps(entry["frontmatter"]) == json.dumps(parse_frontmatter(text.encode())), text
