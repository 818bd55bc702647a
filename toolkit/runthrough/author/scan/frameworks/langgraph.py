"""LangGraph's graphs, and the tools that LangChain binds to a model or makes of a retriever."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from runthrough.author.scan.code import Function, Node
from runthrough.author.scan.component import Component
from runthrough.author.scan.framework import Framework
from runthrough.author.scan.frameworks import langchain
from runthrough.author.scan.reader import Reader
from runthrough.author.scan.signatures import arguments_of


def _special(reader: Reader, node: Node) -> list[Component] | None:
    if any(FRAMEWORK.owns(mark) and mark.name == "entrypoint" for mark in node.decorators):
        agent = reader.add(node, node.name, "agent", FRAMEWORK.name, node.doc)
        agent.use(list(_used_by(reader, node)))
        return [agent]
    if not isinstance(node.tree, ast.Call):
        return None
    if node.name == "bind_tools":
        return [tool for each in _listed(node.given("tools", 0)) for tool in _bound(reader, each)]
    if node.name == "create_retriever_tool":
        tool = reader.add(node, node.text("name", 1) or node.variable, "tool", "langchain", node.text("description", 2))
        tool.args = {"query": {"type": "string"}}
        return [tool]
    if FRAMEWORK.owns(node) and node.name in ("StateGraph", "MessageGraph"):
        return [_graph(reader, node)]
    return None


def _bound(reader: Reader, node: Node) -> list[Component]:
    """A class of fields can be bound as a tool, too."""
    if not isinstance(node.tree, ast.ClassDef) or reader.defined(node):
        return reader.members(node, langchain.FRAMEWORK)
    tool = reader.add(node, node.name, "tool", "langchain", node.doc)
    tool.args = arguments_of(node)
    return [tool]


def _graph(reader: Reader, made: Node) -> Component:
    graph = reader.add(made, made.variable, "agent", FRAMEWORK.name)
    edges: list[tuple[str, str]] = []
    for call in (each for each in made.module.nodes if isinstance(each.tree, ast.Call) and _is_on(each, made)):
        if call.name == "add_node" and (action := call.given("action", 1, "node", 0)):
            name = call.text("node", 0) or action.name
            graph.steps[name] = list(dict.fromkeys(_used_by(reader, action.origin)))
            edges += [(name, end) for end in _destinations(action.origin, is_router=False)]
        elif call.name == "add_sequence":
            steps = [each for each in _listed(call.given(0)) if isinstance(each.tree, Function)]
            graph.steps |= {each.name: list(_used_by(reader, each)) for each in steps}
            edges += [(one.name, other.name) for one, other in pairwise(steps)]
        elif call.name == "add_edge":
            edges += [(str(each.value()), call.text("end_key", 1)) for each in _listed(call.given("start_key", 0))]
        elif call.name == "add_conditional_edges" and (router := call.given("path", 1)):
            ends = given.value() if (given := call.given("path_map", 2)) else None
            named = list(ends.values()) if isinstance(ends, dict) else ends if isinstance(ends, list) else None
            edges += [(call.text("source", 0), str(end)) for end in named or _destinations(router.origin)]
        elif call.name == "compile":
            graph.name = call.text("name") or call.variable
    graph.edges = [edge for edge in dict.fromkeys(edges) if set(edge) <= graph.steps.keys()]
    graph.use([each for used in graph.steps.values() for each in used])
    return graph


def _is_on(call: Node, made: Node) -> bool:
    """Whether it is a method of the graph, alone or in a chain of them."""
    receiver = call.receiver if call.name.startswith(("add_", "set_", "compile")) else None
    return receiver is not None and (receiver == made or (receiver != call and _is_on(receiver, made)))


def _used_by(reader: Reader, action: Node) -> Iterator[Component]:
    """A node is a set of tools or an agent, or a function that refers to some."""
    for part, node in ((each, item) for each in action.inside() for item in each.items()):
        while node.name in ("compile", "with_fallbacks", "with_config") and node.receiver not in (None, node):
            node = node.receiver or node
        if isinstance(node.tree, ast.Call) and isinstance(node.callee.origin.tree, Function) and part == action:
            yield from (
                each for result in node.callee.origin.returned() for each in reader.defined(result.origin) or ()
            )
        if reader.defined(node) is not None:
            yield from reader.members(node, langchain.FRAMEWORK)


def _destinations(function: Node, *, is_router: bool = True) -> list[str]:
    """Where a function can send the graph next: its `Literal` result, its `goto`s, and what a router returns."""
    if function.name == "tools_condition":
        return ["tools"]
    if not isinstance(function.tree, Function):
        return []
    named = [*function.at(function.tree.returns).inside()] if function.tree.returns else []
    named += [each for part in function.inside() if part.name == "Command" for each in _listed(part.given("goto"))]
    named += [each for part in function.inside() if part.name == "Send" for each in _listed(part.given(0))]
    named += [each for result in function.returned() for each in result.items()] if is_router else []
    return [value for each in named if isinstance(value := each.value(), str)]


def _listed(node: Node | None) -> list[Node]:
    return node.items() if node else []


FRAMEWORK = Framework("langgraph", packages=("langgraph",), special=_special)
