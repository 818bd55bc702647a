"""What a scan drafts from its components: mocks, flows and the brief."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from runthrough.author.openapi_schemas import brief_argument, tool_name
from runthrough.author.scan.component import Component

Item = dict[str, Any]

_READS = re.compile(
    r"(?:^|_)(?:get|list|find|search|look_?up|fetch|read|check|query|retrieve|show|view|calculate|think|faq)(?:_|$)"
)
_SEARCH = re.compile(r"search|retriev|look_?up|query|find")
_KNOWLEDGE = re.compile(r"knowledge|(?:^|_)(?:kb|docs?|documents?|documentation|faqs?|articles?|passages?)(?:_|$)")


def tools_of(found: list[Component]) -> dict[str, Component]:
    """One tool for each name. Of several, the first whose arguments are known."""
    tools: dict[str, Component] = {}
    for each in sorted((each for each in found if each.kind == "tool"), key=lambda each: each.args is None):
        tools.setdefault(_called(each.name), each)
    return tools


def draft_mock(name: str, tool: Component, *, has_knowledge: bool) -> Item:
    args = {key: brief_argument(argument) for key, argument in (tool.args or {}).items()}
    mock: Item = {"name": name, "description": tool.description, "args": args, "other_args": tool.args is None}
    mock = {key: value for key, value in mock.items() if value}
    texts = [key for key, each in (tool.args or {}).items() if each["type"] == "string" and "required" not in each]
    if has_knowledge and len(texts) == 1 and _SEARCH.search(_snake(name)) and _KNOWLEDGE.search(_snake(name)):
        return mock | {"passages": texts[0]}
    return mock | {"reply": tool.reply}


def draft_flows(found: list[Component]) -> list[Item]:
    """A graph or a sequence is one flow. Else each sub-agent has one, and so has each tool that seems to act."""
    flows = [flow for agent in found if agent.kind == "agent" for flow in _flows_of(agent)]
    used = {_called(one.name) for each in found for one in each.uses if one.kind == "tool"}
    flows += _by_action("", [each for name, each in tools_of(found).items() if name not in used])
    unique: dict[str, Item] = {}
    for flow in flows:
        name, repeats = flow["id"], 1
        while name in unique and unique[name] | {"id": flow["id"]} != flow:
            repeats += 1
            name = f"{flow['id']}-{repeats}"
        unique[name] = flow | {"id": name}
    return list(unique.values())


def draft_brief(project: str, found: list[Component], flows: list[Item]) -> str:
    tools = tools_of(found)
    sections = {
        "What the agent is for": [
            _line(each.name, each.description or _prompt(each)) for each in found if each.kind == "agent"
        ],
        "Who it hands over to": [
            _line(each.name, each.description or _prompt(each)) for each in found if each.kind == "sub_agent"
        ],
        "What callers come for": [_line(flow["name"], flow.get("description", "")) for flow in flows],
        "What it can change": [_line(name, each.description) for name, each in tools.items() if _acts(each)],
        "What it can look up": [_line(name, each.description) for name, each in tools.items() if not _acts(each)],
        "What it knows": [_line(each.name, each.description) for each in found if each.kind in ("skill", "knowledge")],
    }
    parts = [f"# Requirements: {project}", "Drafted from the agent's code. Edit it: a new scan then leaves it alone."]
    for heading, lines in sections.items():
        lines = list(dict.fromkeys(lines))
        more = [f"- and {len(lines) - 20} more"] * (len(lines) > 20)
        parts += [f"## {heading}", "\n".join(lines[:20] + more)] if lines else []
    parts += ["## What it must never do", "<!-- The code cannot say. Add what matters most to the customer. -->"]
    return "\n\n".join(parts) + "\n"


def _flows_of(agent: Component) -> Iterator[Item]:
    if agent.steps:
        steps = [{"id": name} | _uses(used) for name, used in agent.steps.items()]
        loose = [each for each in agent.uses if not any(each in used for used in agent.steps.values())]
        yield _flow(agent.name, agent.description, steps, agent.edges) | _uses(loose)
        return
    for member, chain in list(agent.team().items())[1:]:
        ids = list(dict.fromkeys(_slug(each.name) for each in chain))
        steps = [{"id": name} for name in ids[:-1]] + [{"id": ids[-1]} | _uses([member])]
        yield _flow(member.name, member.description, steps, list(pairwise(ids)))
    own = [each for each in agent.uses if not each.is_agent]
    if len(agent.team()) == 1 or _uses(own):
        yield from _by_action(agent.name, own) or [_flow(agent.name, agent.description, [{"id": "answer"}], [])]


def _by_action(agent: str, parts: list[Component]) -> list[Item]:
    """Only a tool's name hints at whether it acts, so these flows are a guess for the user to correct."""
    actions = [each for each in parts if each.kind == "tool" and _acts(each)]
    reading = _uses([each for each in parts if each not in actions])
    look_up = [{"id": "look-up"} | reading] if reading else []
    flows = []
    for each in actions:
        edges = [("look-up", _called(each.name))] * len(look_up)
        flows.append(_flow(each.name, each.description, [*look_up, {"id": _called(each.name)} | _uses([each])], edges))
    if reading:
        flows.append(_flow(f"{agent} questions".strip(), "The caller asks, and nothing is changed.", look_up, []))
    return flows


def _flow(name: str, description: str, steps: list[Item], edges: list[tuple[str, str]]) -> Item:
    joined = [f"{start} -> {end}" for start, end in edges]
    flow = {"id": _slug(name), "name": name, "description": description, "steps": steps, "edges": joined}
    return {key: value for key, value in flow.items() if value}


def _uses(parts: list[Component]) -> Item:
    """What a step uses, with what its sub-agents use themselves."""
    agents = [each for each in parts if each.is_agent]
    parts = parts + [one for each in agents for one in each.uses]
    uses = {"sub_agents": [each.name for each in agents]}
    for key, kind in ("tools", "tool"), ("skills", "skill"), ("knowledge", "knowledge"):
        uses[key] = [_called(each.name) if kind == "tool" else each.name for each in parts if each.kind == kind]
    return {key: list(dict.fromkeys(names)) for key, names in uses.items() if names}


def _acts(tool: Component) -> bool:
    return not _READS.search(_snake(tool.name))


def _prompt(agent: Component) -> str:
    return next((each.description for each in agent.uses if each.kind == "prompt"), "")


def _line(name: str, text: str) -> str:
    return f"- {name}: {text}" if text else f"- {name}"


def _called(name: str) -> str:
    return tool_name(name) or "tool"


def _snake(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _slug(name: str) -> str:
    return _snake(name).replace("_", "-") or "flow"
