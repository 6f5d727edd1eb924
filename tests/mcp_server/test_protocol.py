import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.mcp import protocol
from singular.mcp.protocol import Cancel, Conversation, ExtensionCall, ToolCall
from singular.mcp.stdio import lines
from singular.serving.tool_table import TOOLS, checked_arguments
from singular.system.errors import SingularError

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
NEWEST = {VERSION_KEY: "2026-07-28", CAPABILITIES_KEY: {}}
METHODS = ["initialize", "server/discover", "ping", "tools/list", "tools/call", "notifications/cancelled", "other"]
KEYS = ["name", "arguments", "_meta", "protocolVersion", "clientInfo", "requestId", VERSION_KEY]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.just(protocol.REVISION),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)
finite_values = values.filter(lambda value: not {"N", "I"} & set(json.dumps(value)))


def ask(method, conversation=None, **params):
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    return (conversation or Conversation()).read(line)


def assert_well_formed(reaction):
    if isinstance(reaction, dict):
        assert set(reaction) in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"}, {"jsonrpc", "error"})
        assert reaction.get("id", 0) is not None
        json.dumps(reaction, allow_nan=False)
    else:
        assert reaction is None or isinstance(reaction, (ToolCall, ExtensionCall, Cancel))


@given(st.binary(max_size=200))
def test_any_bytes_get_a_well_formed_reaction(line):
    assert_well_formed(Conversation().read(line))


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "jsonrpc": st.just("2.0") | values,
            "id": values,
            "method": st.sampled_from(METHODS) | values,
            "params": values,
        },
    )
)
def test_any_message_gets_a_well_formed_reaction_and_spoils_nothing(message):
    conversation = Conversation()
    assert_well_formed(conversation.read(json.dumps(message).encode()))
    assert "result" in ask("ping", conversation)


@given(st.integers(-(2**64), 2**64) | st.text(), st.sampled_from(METHODS), finite_values)
def test_a_request_is_answered_under_its_id_and_a_notification_never(request_id, method, params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    assert not isinstance(Conversation().read(json.dumps(message).encode()), (dict, ToolCall))
    reaction = Conversation().read(json.dumps({**message, "id": request_id}).encode())
    assert (reaction.id if isinstance(reaction, ToolCall) else reaction["id"]) == request_id


@given(st.sampled_from(TOOLS), st.data())
def test_arguments_are_checked_to_their_types_or_refused(tool, data):
    given_values = data.draw(st.dictionaries(st.sampled_from([each.name for each in tool.parameters]), values))
    try:
        checked = checked_arguments(tool.name, given_values)
    except SingularError as error:
        assert str(error).startswith("MCP error -32602: ")
    else:
        kinds = {"string": str, "boolean": bool, "integer": (int, float), "string[]": list}
        for each in tool.parameters:
            assert isinstance(checked[each.name], kinds[each.type]) if each.name in checked else not each.required


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{", -32700),
        (b"\xff\xfe", -32700),
        (b'{"id": NaN}', -32700),
        pytest.param(b"[" * 200_000, -32700, id="deep"),
        pytest.param(b"1" * 200_000, -32700, id="long number"),
        (b"[]", -32600),
        (b"3", -32600),
        (b'{"id": 1, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1e999, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "resources/list"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": 3}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}', -32602),
    ],
)
def test_each_fault_has_the_protocols_code(line, code):
    assert Conversation().read(line)["error"]["code"] == code


def test_a_bom_crlf_and_blank_lines_are_fine():
    assert Conversation().read(b'\xef\xbb\xbf{"jsonrpc":"2.0","id":0,"method":"ping"}\r\n')["result"] == {}
    assert Conversation().read(b" \r\n") is None


def test_a_line_past_the_limit_is_refused_and_the_next_is_read():
    stream = io.BytesIO(b"x" * (protocol.MAX_MESSAGE_BYTES + 99_999) + b'\n{"jsonrpc":"2.0","id":7,"method":"ping"}')
    refused, answered = map(Conversation().read, lines(stream))
    assert "longer than the limit" in refused["error"]["message"]
    assert answered["id"] == 7


@pytest.mark.parametrize("wanted", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01"])
def test_initialize_echoes_a_known_revision(wanted):
    result = ask("initialize", protocolVersion=wanted)["result"]
    assert result["protocolVersion"] == (wanted if wanted > "2024" else "2025-11-25")
    assert result["capabilities"] == {"tools": {}} and 0 < len(result["instructions"]) < 400


def test_the_newest_revision_needs_no_handshake():
    meta = NEWEST
    for method in ("server/discover", "tools/list"):
        result = ask(method, _meta=meta)["result"]
        assert (result["resultType"], result["ttlMs"], result["cacheScope"]) == ("complete", 0, "private")
    assert ask("tools/call", name="skills__list", _meta=meta).modern
    assert "resultType" not in ask("tools/list")["result"]


def test_an_unsupported_revision_is_named_with_those_supported():
    error = ask("server/discover", _meta={VERSION_KEY: "2030-01-01"})["error"]
    assert (error["code"], error["data"]) == (-32022, {"supported": ["2026-07-28"], "requested": "2030-01-01"})


def after_initialize():
    conversation = Conversation()
    ask("initialize", conversation, protocolVersion="2025-06-18")
    return conversation


def test_an_unknown_tool_is_a_protocol_error_only_under_the_newest_revision():
    error = ask("tools/call", name="skills__lost", _meta=NEWEST)["error"]
    assert error["code"] == -32602 and "skills__list" in error["message"]
    assert isinstance(ask("tools/call", after_initialize(), name="skills__lost"), ToolCall)


@pytest.mark.parametrize("capabilities", [{}, {CAPABILITIES_KEY: None}, {CAPABILITIES_KEY: "all"}])
@pytest.mark.parametrize("method", ["server/discover", "tools/list", "tools/call", "skills/list"])
def test_the_newest_revision_needs_the_clients_capabilities(method, capabilities):
    error = ask(method, name="skills__list", _meta={VERSION_KEY: "2026-07-28", **capabilities})["error"]
    assert error["code"] == -32602 and "clientCapabilities" in error["message"]
    assert "result" in ask("tools/list", _meta={VERSION_KEY: "2025-11-25"})


@pytest.mark.parametrize("line", [b"{", b"3", b'{"jsonrpc": "2.0", "id": null, "method": "ping"}'])
def test_an_error_with_no_request_has_a_null_id_only_after_an_older_handshake(line):
    discovered = Conversation()
    ask("server/discover", discovered, _meta=NEWEST)
    assert "id" not in Conversation().read(line) and "id" not in discovered.read(line)
    assert after_initialize().read(line)["id"] is None


def test_only_the_newest_revision_has_the_skills_extension():
    capabilities = ask("server/discover", _meta=NEWEST)["result"]["capabilities"]
    assert capabilities["extensions"] == {"io.modelcontextprotocol/skills": {"directoryRead": True}}
    assert capabilities["resources"] == capabilities["tools"] == {}
    for method in ("skills/list", "skills/get", "resources/read", "resources/list"):
        assert ask(method, after_initialize())["error"]["code"] == -32601
