"""Finding components in Python, by the frameworks' descriptions of themselves."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from runthrough.author.openapi_schemas import summary, without_keys
from runthrough.author.scan.code import Function, Module, Node
from runthrough.author.scan.component import Component, Kind
from runthrough.author.scan.framework import Framework
from runthrough.author.scan.signatures import arguments_of
from runthrough.author.scan.subclasses import is_extended, lineage, setting, settings

_NAME = ("name_override", "name", "tool_name", "name_or_callable")
_DESCRIPTION = ("description_override", "description", "tool_description", "handoff_description")
_FUNCTION = ("func", "function", "fn", "coroutine")
_SCHEMA = ("args_schema", "params_json_schema", "json_schema", "inputSchema", "input_schema", "parameters")
_SOURCE = ("vector_store_ids", "data_store_id", "file_paths", "file_path", "web_paths", "collection_name", "index_name")


class Reader:
    """`found` has each component once. `unread` has the places where only running the code would tell."""

    def __init__(self, frameworks: Sequence[Framework]) -> None:
        self.frameworks = frameworks
        self.found: list[Component] = []
        self.unread: list[str] = []
        self._read: dict[Node, list[Component] | None] = {}
        self._holders: dict[Node, Framework] = {}
        self._bodies: dict[Component, Node] = {}

    def read(self, modules: Iterable[Module]) -> None:
        nodes = [node for module in modules for node in module.nodes]
        for node in nodes:
            with self._however_deep(node):
                self.defined(node)
        # A member can be added in any file, once its holder is known.
        for node in nodes:
            for use in node.decorators or [node]:
                with self._however_deep(node):
                    self._attach(use, node)
        for node, framework in list(self._holders.items()):
            for holder in self._read[node] or ():
                if node.name not in framework.toolsets:
                    with self._however_deep(node):
                        self._fill(holder, node, framework)
        for agent in (each for each in list(self.found) if each.is_agent):
            agent.use([each for tool in agent.uses if tool in self._bodies for each in self.run_by(self._bodies[tool])])

    def add(self, node: Node, name: str, kind: Kind, framework: str, description: str = "") -> Component:
        found = Component(without_keys(name), kind, node.module.label, node.line, framework, summary(description))
        self.found.append(found)
        return found

    def defined(self, node: Node) -> list[Component] | None:
        """The components that this very call, class or function makes, if any framework knows it."""
        if node not in self._read:
            self._read[node] = None
            readings = (self._by(framework, node) for framework in self.frameworks)
            self._read[node] = next((each for each in readings if each is not None), None)
        return self._read[node]

    def members(self, given: Node | None, framework: Framework, depth: int = 0) -> list[Component]:
        """What a list given to an agent holds. A plain function there is a tool."""
        found: list[Component] = []
        for node in given.items() if given else ():
            made = node.callee.origin
            if (known := self.defined(node)) is not None:
                holder = self._holders.get(node)
                found += self._held(node, holder, depth) if holder and node.name in holder.toolsets else known
            elif isinstance(node.tree, Function):
                found += self._keep(node, [self.tool(node, node, framework)])
            elif isinstance(node.tree, ast.Call) and depth < 4 and (inner := self._stands_for(node, made)):
                found += [each for part in inner for each in self.members(part, framework, depth + 1)]
            elif isinstance(made.tree, ast.ClassDef) and (known := self.defined(made)):
                found += known
            elif self._is_ready_made(made):
                found += self._keep(node, [self.add(node, made.name, "tool", framework.name)])
            else:
                self.cannot_read(node)
        return found

    def tool(self, maker: Node, function: Node | None, framework: Framework) -> Component:
        """The tool that a decorator, call or class makes, of `function` if there is one."""
        name = maker.text(*_NAME) or maker.text(0) or (function and function.name) or maker.variable
        described = maker.text(*_DESCRIPTION) or maker.text(2) or (function and function.doc) or maker.doc
        described = re.split(r"\n\s*(?:Args:|:param)", described)[0]
        site = function if function and isinstance(function.tree, Function) and maker.name != function.name else maker
        tool = self.add(
            maker if isinstance(maker.tree, ast.ClassDef) else site, name, "tool", framework.name, described
        )
        tool.args = arguments_of(maker.given(*_SCHEMA) or function, lone_model=framework.lone_model)
        if function:
            self._bodies[tool] = function
        return tool

    def cannot_read(self, node: Node) -> None:
        # The expression itself could hold a key, so only its name is given.
        self.unread.append(
            f"{node.module.label}:{node.line}: only running the code would show what {node.name or 'this'} gives."
        )

    @contextmanager
    def _however_deep(self, node: Node) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            self.unread.append(f"{node.module.label}:{node.line}: the code is nested too deep to follow.")

    def run_by(self, function: Node) -> list[Component]:
        """The agents and the knowledge that a function refers to, or gets from another function."""
        named = (each for each in function.inside() if isinstance(each.tree, ast.Name | ast.Attribute | ast.Call))
        parts = [each.origin for each in named]
        parts += [result.origin for part in parts if isinstance(part.tree, Function) for result in part.returned()]
        return [
            each for part in parts for each in self.defined(part) or () if each.is_agent or each.kind == "knowledge"
        ]

    def _by(self, framework: Framework, node: Node) -> list[Component] | None:
        if framework.special and (special := framework.special(self, node)) is not None:
            return special
        if isinstance(node.tree, Function):
            marks = (each for each in node.decorators if framework.owns(each) and each.name in framework.tools)
            return [self.tool(mark, node, framework)] if (mark := next(marks, None)) else None
        if bases := {base.name for base in lineage(node) if framework.owns(base)}:
            return self._of_subclass(framework, node, bases)
        is_decorator = node.tree in getattr(node.module.parent.get(node.tree), "decorator_list", ())
        if not isinstance(node.tree, ast.Call) or is_decorator or not framework.owns(node):
            return None
        return self._of_call(framework, node)

    def _of_subclass(self, framework: Framework, node: Node, bases: set[str]) -> list[Component] | None:
        """A tool is its class. An agent is each call of its class, or the class where the scan sees none."""
        is_class = isinstance(node.tree, ast.ClassDef)
        if is_class and is_extended(node) and not (node.calls or node.text("name")):
            return None
        if is_class and bases & set(framework.tools):
            runs = (each.given("_run", "_arun", "run") for each in lineage(node))
            tool = self.tool(node, next(filter(None, runs), None), framework)
            tool.name = without_keys(setting(node, "name")) or node.name
            tool.description = tool.description or summary(setting(node, *_DESCRIPTION))
            return [tool]
        if bases.isdisjoint(framework.agents) or (is_class and node.calls):
            return None
        self._holders[node] = framework
        described = setting(node, *_DESCRIPTION) or node.callee.origin.doc
        return [self.add(node, setting(node, "name") or node.name, "agent", framework.name, described)]

    def _of_call(self, framework: Framework, node: Node) -> list[Component] | None:
        names = node.dotted.split(".")[-2:]
        if node.name in (*framework.agents, *framework.toolsets):
            self._holders[node] = framework
            if node.name in framework.toolsets:
                self._held(node, framework, 0)
                return []
            return [self.add(node, _agent_name(node), "agent", framework.name, node.text(*_DESCRIPTION))]
        if kind := next((name for name in names if re.fullmatch(framework.knowledge, name)), None):
            source = given.value() if (given := node.given(*_SOURCE, 0)) else None
            named = ", ".join(str(each) for each in (source if isinstance(source, list) else [source]) if each)
            return [self.add(node, summary(named)[:200] or kind, "knowledge", framework.name, kind)]
        if set(names) & set(framework.tools):
            given = _wrapped(node)
            if given and (known := self.defined(given.origin)) and not node.text(*_NAME):
                return known
            return [self.tool(node, given and given.origin, framework)]
        return None

    def _stands_for(self, call: Node, made: Node) -> list[Node]:
        """What a call gives, where that is written elsewhere: a function's result, or an agent offered as a tool."""
        if isinstance(made.tree, Function):
            return made.returned()
        if isinstance(made.tree, ast.ClassDef) and (listing := made.given("get_tools")):
            return listing.returned()
        if call.name in ("as_tool", "compile", "clone") and call.receiver:
            return [call.receiver]
        if isinstance(made.tree, ast.Call):
            return [made]
        handing = any(each.owns(call) and call.name in each.hand_offs for each in self.frameworks)
        return [given] if (handing or call.name == "partial") and (given := call.given("agent", 0)) else []

    def _is_ready_made(self, made: Node) -> bool:
        """A tool that a library ships. A toolkit or a server holds several, which the code does not name."""
        several = re.search(r"(?i)tools(et)?$|toolkit|mcp|^(get|load|create)_.*tool", made.name)
        return not several and any(each.owns(made) for each in self.frameworks)

    def _keep(self, node: Node, found: list[Component]) -> list[Component]:
        self._read[node] = found
        return found

    def _held(self, toolset: Node, framework: Framework, depth: int) -> list[Component]:
        given = toolset.given("tools", framework.positions.get(toolset.name, ""))
        return [*self.members(given, framework, depth + 1), *(self._read[toolset] or ())]

    def _attach(self, use: Node, node: Node) -> None:
        """`@agent.tool`, `@agent.instructions`, `server.add_tool(f)` and `agent.handoffs.append(other)`."""
        holder, key = use.receiver, use.name
        if holder and key in ("append", "extend") and isinstance(holder.tree, ast.Attribute):
            key, holder = holder.name, holder.receiver
        if holder is None or (framework := self._holders.get(holder)) is None:
            return
        above = use.module.parent.get(use.tree)
        if key in framework.prompts and use is not node:
            texts = (text for each in node.returned() if isinstance(text := each.value(), str))
            added = [self.add(node, node.name, "prompt", framework.name, next(texts, node.doc))]
        elif key not in framework.members or (use is node and use.tree in getattr(above, "decorator_list", ())):
            return
        elif use is not node:
            added = self._keep(node, [self.tool(use, node, framework)])
        elif use.text(*_NAME) and (given := _wrapped(use)):
            added = [self.tool(use, given.origin, framework)]
        else:
            added = self.members(_wrapped(use), framework)
        if holder.name in framework.toolsets:
            self._read[holder] = [*(self._read[holder] or ()), *added]
        else:
            for each in self._read[holder] or ():
                each.use(added)

    def _fill(self, agent: Component, call: Node, framework: Framework) -> None:
        places = list(settings(call))
        for place in places:
            for key in framework.members:
                if (given := place.given(key)) and not isinstance(given.tree, Function):
                    agent.use(self.members(given, framework))
        agent.use(self.members(call.given(framework.positions.get(call.name, "")), framework))
        for unseen in (each for each in call.spread if not each.is_dict):
            self.cannot_read(unseen)
        if len(places) > 1 and isinstance(call.tree, ast.Call):
            # A subclass takes its sub-agents under names of its own.
            handed = [call.at(each).origin for each in (*call.tree.args, *(key.value for key in call.tree.keywords))]
            agent.use([each for one in handed for each in self.defined(one) or () if each.is_agent])
        if given := next(filter(None, (place.given(*framework.prompts) for place in places)), None):
            written = given.origin if given.origin.line > 1 or given.origin.module is given.module else given
            texts = [each.value() for each in [given, *written.callee.origin.returned()]]
            text = next((each for each in texts if isinstance(each, str)), "")
            agent.use([self.add(written, f"{agent.name} prompt", "prompt", framework.name, " ".join(text.split()))])
        if any(each.name in framework.sequences for each in (call, *lineage(call))):
            agent.steps = {each.name: [each] for each in agent.uses if each.is_agent}
            agent.edges = list(zip(agent.steps, list(agent.steps)[1:], strict=False))


def _agent_name(call: Node) -> str:
    """`crew = Crew(…)` says nothing, so there the class that holds it gives the name."""
    owners = (scope.name for scope in call.module.scopes(call.tree) if isinstance(scope, ast.ClassDef))
    return call.text("name") or (next(owners, "") if call.variable == call.name.lower() else "") or call.variable


def _wrapped(call: Node) -> Node | None:
    """The function in `tool(function)`, `Tool("name", function)` or `tool(name="name")(function)`."""
    above = call.module.parent.get(call.tree)
    if isinstance(above, ast.Call) and above.func is call.tree:
        return call.at(above).given(0)
    return call.given(*_FUNCTION, 1 if call.text(0) else 0)
