import asyncio
import json

import pytest

mcp = pytest.importorskip("mcp", reason="the official SDK needs Python 3.10")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_uses_every_tool(box, mode):
    box.add_skill("tide-table", "Works out high and low tides for a harbour.", "Read the almanac.")
    command, *args = box.command("serve")
    server = mcp.StdioServerParameters(command=command, args=args, env=box.environment(), cwd=str(box.project))

    async def use():
        async with mcp.Client(server, mode=mode) as client:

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
