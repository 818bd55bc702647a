"""MCP servers: those whose decorators make tools, and those that list theirs as `Tool(...)`."""

import ast

from runthrough.author.scan.code import Function, Node
from runthrough.author.scan.component import Component
from runthrough.author.scan.framework import Framework
from runthrough.author.scan.reader import Reader

_SERVERS = ("FastMCP", "MCPServer")


def _special(reader: Reader, node: Node) -> list[Component] | None:
    """Resources and prompts, and the tools of a server that a function is handed."""
    if not isinstance(node.tree, Function):
        return None
    for mark in node.decorators:
        server = mark.receiver
        is_known = server is not None and FRAMEWORK.owns(server) and server.name in _SERVERS
        is_handed = server is not None and isinstance(server.tree, ast.Name) and _imports_a_server(node)
        if mark.name == "resource" and (is_known or is_handed):
            return [reader.add(node, mark.text("uri", 0) or node.name, "knowledge", FRAMEWORK.name, node.doc)]
        if mark.name == "prompt" and (is_known or is_handed):
            return [reader.add(node, mark.text("name", 0) or node.name, "prompt", FRAMEWORK.name, node.doc)]
        if mark.name == "tool" and is_handed:
            return [reader.tool(mark, node, FRAMEWORK)]
    return None


def _imports_a_server(node: Node) -> bool:
    return any(name.endswith(_SERVERS) for name in node.module.imports.values())


FRAMEWORK = Framework(
    "mcp",
    packages=("mcp", "fastmcp"),
    tools=("Tool",),
    toolsets=_SERVERS,
    members=("tool", "add_tool"),
    special=_special,
)
