"""CrewAI. Agents that are written only in YAML are read by `data_files`."""

import ast

from runthrough.author.scan.code import Function, Node
from runthrough.author.scan.component import Component
from runthrough.author.scan.framework import Framework
from runthrough.author.scan.reader import Reader
from runthrough.author.scan.subclasses import lineage


def _special(reader: Reader, node: Node) -> list[Component] | None:
    if isinstance(node.tree, ast.Attribute) and node.dotted == "self.agents":
        return _marked_agents(reader, node)
    if isinstance(node.tree, ast.ClassDef) and any(FRAMEWORK.owns(up) and up.name == "Flow" for up in lineage(node)):
        return [_flow(reader, node, node.tree)]
    if isinstance(node.tree, ast.Call) and FRAMEWORK.owns(node) and node.name == "Task" and node.given("tools"):
        tools = reader.members(node.given("tools"), FRAMEWORK)
        for agent in reader.members(node.given("agent"), FRAMEWORK):
            agent.use(tools)
        return []
    return None


def _flow(reader: Reader, node: Node, made: ast.ClassDef) -> Component:
    """A step listens for other steps, or for the words that a router returns."""
    flow = reader.add(node, node.name, "agent", FRAMEWORK.name, node.doc)
    methods = [node.at(each) for each in made.body if isinstance(each, Function)]
    marks = [(step, mark) for step in methods for mark in step.decorators if mark.name in ("start", "listen", "router")]
    flow.steps = {step.name: list(dict.fromkeys(reader.run_by(step))) for step, _ in marks}
    routers = {str(end.value()): step.name for step, mark in marks if mark.name == "router" for end in step.returned()}
    for step, mark in marks:
        heard = (str(getattr(part.tree, "id", None) or getattr(part.tree, "value", "")) for part in mark.inside())
        flow.edges += [(routers.get(name, name), step.name) for name in heard if routers.get(name, name) in flow.steps]
    flow.use([each for used in flow.steps.values() for each in used])
    return flow


def _marked_agents(reader: Reader, node: Node) -> list[Component] | None:
    """In a `@CrewBase` class, `self.agents` is what its `@agent` methods return."""
    owners = [scope for scope in node.module.scopes(node.tree) if isinstance(scope, ast.ClassDef)]
    methods = [node.at(each) for owner in owners[:1] for each in owner.body]
    marked = [each for each in methods if any(FRAMEWORK.owns(by) and by.name == "agent" for by in each.decorators)]
    return [agent for each in marked for made in each.returned() for agent in reader.members(made, FRAMEWORK)] or None


FRAMEWORK = Framework(
    "crewai",
    packages=("crewai",),
    agents=("Agent", "Crew"),
    sequences=("Crew",),
    tools=("tool", "BaseTool"),
    knowledge=r"\w+KnowledgeSource|CrewDoclingSource|RagTool|(PDF|TXT|CSV|JSON|DOCX|MDX|Directory)SearchTool",
    members=("tools", "agents", "manager_agent", "knowledge_sources"),
    prompts=("backstory", "goal"),
    special=_special,
)
