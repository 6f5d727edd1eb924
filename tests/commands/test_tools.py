import json

from singular.serving.tool_table import checked_arguments


def test_every_tool_is_described_with_an_example_that_is_valid(box):
    tools = box.json("tools")["tools"]
    assert [tool["name"][8:] for tool in tools] == ["list", "get", "invoke", "configure", "reload"]
    for tool in tools:
        assert all(list(param) == ["name", "type", "required", "note"] for param in tool["params"])
        assert checked_arguments(tool["name"], json.loads(tool["example"])) == json.loads(tool["example"])
    assert "skills__reload" in box.run("tools").stdout
