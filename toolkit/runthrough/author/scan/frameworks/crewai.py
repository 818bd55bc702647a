"""CrewAI. Agents that are written only in YAML are read by `data_files`."""

import ast

from runthrough.author.scan.code import Node
from runthrough.author.scan.component import Component
from runthrough.author.scan.framework import Framework
from runthrough.author.scan.reader import Reader


def _special(reader: Reader, node: Node) -> list[Component] | None:
    """In a `@CrewBase` class, `self.agents` is what its `@agent` methods return."""
    if not (isinstance(node.tree, ast.Attribute) and node.dotted == "self.agents"):
        return None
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
