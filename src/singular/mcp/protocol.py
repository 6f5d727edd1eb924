"""Parsing and answering JSON-RPC messages for each MCP revision, with no input or output.

The newest revision has no handshake and names its version in every request; the older ones open with `initialize`.
One process serves both.
"""

from __future__ import annotations

import json
import math
from typing import Any, NamedTuple, NoReturn, Union

from singular import __version__
from singular.serving.tool_table import GET, INSTRUCTIONS, LIST, READ, READ_DIRECTORY, TOOLS, declaration

REVISION = "2026-07-28"
HANDSHAKE_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_REVISION_WITH_BATCHES = "2025-03-26"
MAX_MESSAGE_BYTES = 8 * 1024 * 1024
MAX_BATCH_MESSAGES = 100
# Reading a longer number takes quadratic time.
MAX_NUMBER_DIGITS = 100

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNSUPPORTED_VERSION = -32022

_META = "io.modelcontextprotocol/"
_CAPABILITIES = _META + "clientCapabilities"
_SERVER_INFO = {"name": "singular", "version": __version__}
_OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
_WITH_SKILLS = {"tools": {}, "resources": {}, "extensions": {"io.modelcontextprotocol/skills": {"directoryRead": True}}}
_EXTENSION_METHODS = (LIST, GET, READ, READ_DIRECTORY)
# Skills are found by `skills/list`. Hosts fetch these two lists at once, and would wait for the whole library.
_EMPTY_LISTS = {"resources/list": "resources", "resources/templates/list": "resourceTemplates"}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

Response = dict[str, Any]


class ToolCall(NamedTuple):
    id: object
    name: str
    arguments: object
    modern: bool


class ExtensionCall(NamedTuple):
    id: object
    method: str
    params: dict[str, Any]


class Cancel(NamedTuple):
    id: object


Reaction = Union[Response, ToolCall, ExtensionCall, Cancel, None]


def error(request_id: object, code: int, message: str, **data: object) -> Response:
    content = {"code": code, "message": _whole(message), **({"data": data} if data else {})}
    return {"jsonrpc": "2.0", "id": request_id, "error": content}


def tool_response(call: ToolCall, text: str, *, failed: bool) -> Response:
    content = [{"type": "text", "text": _whole(text)}]
    return _result(call.id, {"content": content, **({"isError": True} if failed else {})}, call.modern)


def extension_response(call: ExtensionCall, result: dict[str, Any]) -> Response:
    return _result(call.id, {**result, **_UNCACHED}, True)


def _whole(text: str) -> str:
    """Half a surrogate pair, as in a file name that is not UTF-8, makes some clients drop the whole message."""
    return text.encode("utf-8", "replace").decode()


def _result(request_id: object, result: dict[str, Any], modern: bool) -> Response:
    return {"jsonrpc": "2.0", "id": request_id, "result": {"resultType": "complete", **result} if modern else result}


class Conversation:
    """The protocol state of one connection: the client's name and revision."""

    def __init__(self) -> None:
        self.client = ""
        self._revision = ""

    def read(self, line: bytes) -> Reaction | list[Reaction]:
        """Parse one line into a response, a tool call, a cancellation or nothing. A batch gives a list."""
        reaction = self._read(line)
        # JSON-RPC gives an error with no request a null id. The newest revision's schema allows only none.
        if isinstance(reaction, dict) and reaction["id"] is None and self._revision not in HANDSHAKE_REVISIONS:
            del reaction["id"]
        return reaction

    def _read(self, line: bytes) -> Reaction | list[Reaction]:
        if len(line) > MAX_MESSAGE_BYTES:
            return error(None, INVALID_REQUEST, f"The message is longer than the limit of {MAX_MESSAGE_BYTES:,} bytes")
        try:
            text = line.decode("utf-8-sig")
            if not text.strip():
                return None
            message = json.loads(text, parse_int=_whole_number, parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as cause:
            return error(None, PARSE_ERROR, f"Parse error: {cause}")
        if isinstance(message, list) and self._revision == _REVISION_WITH_BATCHES:
            if not 0 < len(message) <= MAX_BATCH_MESSAGES:
                return error(None, INVALID_REQUEST, f"A batch holds 1 to {MAX_BATCH_MESSAGES} messages")
            return [self._react(each) for each in message]
        return self._react(message)

    def _react(self, message: object) -> Reaction:
        if not isinstance(message, dict):
            return error(None, INVALID_REQUEST, "Invalid Request: a message is one JSON object")
        if "method" not in message and ("result" in message or "error" in message):
            return None
        request_id = message.get("id") if _is_id(message.get("id")) else None
        method, params = message.get("method"), message.get("params")
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return error(request_id, INVALID_REQUEST, 'Invalid Request: it needs "jsonrpc": "2.0" and a "method"')
        if "id" not in message:
            cancels = method == "notifications/cancelled" and isinstance(params, dict)
            return Cancel(message["params"].get("requestId")) if cancels else None
        if request_id is None:
            return error(None, INVALID_REQUEST, 'Invalid Request: "id" must be a string or a number')
        if params is not None and not isinstance(params, dict):
            return error(request_id, INVALID_PARAMS, 'Invalid params: "params" must be an object')
        return self._request(request_id, method, params or {})

    def _request(self, request_id: object, method: str, params: dict[str, Any]) -> Reaction:
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        client = meta.get(_META + "clientInfo", params.get("clientInfo"))
        if isinstance(client, dict) and isinstance(client.get("name"), str):
            self.client = client["name"]
        if method == "initialize":
            wanted = params.get("protocolVersion")
            self._revision = wanted if wanted in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[0]
            return _result(request_id, {"protocolVersion": self._revision, "serverInfo": _SERVER_INFO, **_OFFER}, False)
        revision = meta.get(_META + "protocolVersion", self._revision or HANDSHAKE_REVISIONS[0])
        if revision not in (REVISION, *HANDSHAKE_REVISIONS):
            named = revision if isinstance(revision, str) else ""
            message = "Unsupported protocol version"
            return error(request_id, UNSUPPORTED_VERSION, message, supported=[REVISION], requested=named)
        if meta.get(_META + "protocolVersion") == REVISION and not isinstance(meta.get(_CAPABILITIES), dict):
            return error(request_id, INVALID_PARAMS, f'Invalid params: "_meta" needs "{_CAPABILITIES}", an object')
        if method == "server/discover":
            self._revision = self._revision or REVISION
            about = {"supportedVersions": [REVISION], "_meta": {_META + "serverInfo": _SERVER_INFO}}
            return _result(request_id, {**about, **_OFFER, "capabilities": _WITH_SKILLS, **_UNCACHED}, True)
        return _operation(request_id, method, params, revision == REVISION)


def _operation(request_id: object, method: str, params: dict[str, Any], modern: bool) -> Reaction:
    if method == "ping":
        return _result(request_id, {}, modern)
    if method == "tools/list":
        return _result(request_id, {"tools": list(map(declaration, TOOLS)), **(_UNCACHED if modern else {})}, modern)
    if modern and method in _EMPTY_LISTS:
        return _result(request_id, {_EMPTY_LISTS[method]: [], **_UNCACHED}, True)
    if modern and method in _EXTENSION_METHODS:
        return ExtensionCall(request_id, method, params)
    if method != "tools/call":
        return error(request_id, METHOD_NOT_FOUND, f"Method not found: {method[:100]!a}")
    if not isinstance(params.get("name"), str):
        return error(request_id, INVALID_PARAMS, 'Invalid params: tools/call needs the "name" of a tool')
    if modern and params["name"] not in (names := [tool.name for tool in TOOLS]):
        return error(request_id, INVALID_PARAMS, f"Unknown tool: {params['name'][:100]}; there are {', '.join(names)}")
    return ToolCall(request_id, params["name"], params.get("arguments"), modern)


def _is_id(value: object) -> bool:
    return type(value) in (str, int) or (isinstance(value, float) and math.isfinite(value))


def _whole_number(digits: str) -> int:
    if len(digits) > MAX_NUMBER_DIGITS:
        raise ValueError(f"a number is longer than the limit of {MAX_NUMBER_DIGITS} digits")
    return int(digits)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
