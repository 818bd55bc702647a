"""Tool schemas as the model providers take them, and functions that are marked as tools in some other way."""

import ast

from runthrough.author.scan.code import Function, Node
from runthrough.author.scan.component import Component
from runthrough.author.scan.framework import Framework
from runthrough.author.scan.reader import Reader

SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_CALLS = ("dict", "FunctionDeclaration", "FunctionDefinition", "FunctionToolParam", "ToolParam")


def _special(reader: Reader, node: Node) -> list[Component] | None:
    if isinstance(node.tree, Function):
        # `@x.tool` on an agent or a server that the scan knows is read along with it.
        marks = [each for each in node.decorators if each.name in ("tool", "function_tool", "tool_plain")]
        unknown = [each for each in marks if not (each.receiver and reader.defined(each.receiver) is not None)]
        return [reader.tool(unknown[0], node, _OTHER)] if unknown else None
    if not (isinstance(node.tree, ast.Dict) or (isinstance(node.tree, ast.Call) and node.name in _CALLS)):
        return None
    if (inner := node.given("function")) and node.text("type") == "function":
        if (known := reader.defined(inner.origin)) is None and inner.origin.text("name"):
            known = [reader.tool(inner.origin, None, FRAMEWORK)]
        return known
    schema = node.given(*SCHEMA_KEYS)
    if schema and node.text("name") and (node.given("description") or schema.origin.given("properties")):
        return [reader.tool(node, None, FRAMEWORK)]
    return None


FRAMEWORK = Framework("schema", packages=(), special=_special)
_OTHER = Framework("other", packages=())
