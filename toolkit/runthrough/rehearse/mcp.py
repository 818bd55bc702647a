"""The part of MCP that serves tools: JSON-RPC in single POSTs, with no session and no stream."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import msgspec

from runthrough.rehearse.conversation import Call
from runthrough.rehearse.failures import ToolError
from runthrough.rehearse.messages import result_text
from runthrough.rehearse.tools import Toolbox
from runthrough.rehearse.values import from_json

_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602


async def answer_mcp(
    body: bytes, toolbox: Toolbox, make_call: Callable[[str, object], Awaitable[Call]]
) -> dict[str, Any] | None:
    """The response to one message, or None for a notification."""
    try:
        message = from_json(body)
    except msgspec.DecodeError, ValueError, RecursionError:
        return _error(None, _PARSE_ERROR, "The body is not JSON.")
    if not isinstance(message, dict) or not isinstance(params := message.get("params") or {}, dict):
        return _error(None, _INVALID_REQUEST, "Send one JSON-RPC request.")
    if "id" not in message:
        return None
    result: dict[str, Any]
    match message.get("method"):
        case "initialize":
            wanted = params.get("protocolVersion")
            result = {
                "protocolVersion": wanted if wanted in _VERSIONS else _VERSIONS[-1],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "runthrough", "version": version("runthrough")},
            }
        case "ping":
            result = {}
        case "tools/list":
            tools = toolbox.values()
            result = {
                "tools": [{"name": t.name, "description": t.description, "inputSchema": t.parameters} for t in tools]
            }
        case "tools/call" if isinstance(params.get("name"), str):
            result = await _tool_result(make_call(params["name"], params.get("arguments")))
        case "tools/call":
            return _error(message["id"], _INVALID_PARAMS, "Name the tool.")
        case _:
            return _error(message["id"], _NO_METHOD, "Method not found")
    return {"jsonrpc": "2.0", "id": message["id"], "result": result}


async def _tool_result(making: Awaitable[Call]) -> dict[str, Any]:
    try:
        call = await making
    except ToolError as error:
        return {"content": [{"type": "text", "text": f"Error: {error}"}], "isError": True}
    structured = {"structuredContent": value} if isinstance(value := from_json(call.result or "null"), dict) else {}
    return {"content": [{"type": "text", "text": result_text(call.event)}], "isError": False, **structured}


def _error(id: object, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}
