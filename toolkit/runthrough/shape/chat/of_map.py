"""From the user's words to an edit of a flow or a persona."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from runthrough.author.briefing import Briefing
from runthrough.author.proposing import Refused, free_id
from runthrough.llm.prompts import tagged
from runthrough.shape.chat import words
from runthrough.shape.chat.asking import Asking, Proposed
from runthrough.shape.edits import parse
from runthrough.spec.flows import Flow, Persona, read_flows, read_personas


class Item(msgspec.Struct):
    action: Literal["add", "change", "remove"]
    id: str
    description: str


class FlowItem(Item):
    tools: list[str]


class PersonaItem(Item):
    speaks: str


def flow(asking: Asking) -> Proposed:
    flows = read_flows(asking.spec)

    def verify(form: FlowItem) -> Proposed:
        return _proposed(asking, "flow", flows, form, {"tools": form.tools})

    tools = ", ".join(Briefing(asking.spec).arguments)
    return asking.fill("flow", FlowItem, verify, *tagged(flows=listed(flows), tools=tools))


def persona(asking: Asking) -> Proposed:
    personas = read_personas(asking.spec)

    def verify(form: PersonaItem) -> Proposed:
        return _proposed(asking, "persona", personas, form, {"speaks": form.speaks.strip()})

    return asking.fill("persona", PersonaItem, verify, *tagged(personas=listed(personas)))


def described(items: Sequence[Flow | Persona]) -> dict[str, str]:
    return {each.id: f"{each.name} {each.description}".strip() for each in items}


def listed(items: Sequence[Flow | Persona]) -> str:
    return "\n".join(f"{name}: {about}" for name, about in described(items).items()) or "There are none yet."


def _proposed(asking: Asking, what: str, items: Sequence[Flow | Persona], form: Item, more: dict[str, Any]) -> Proposed:
    fields = {key: value for key, value in ({"description": form.description.strip()} | more).items() if value}
    name = free_id(form.id, ()) if form.action == "add" else form.id
    if form.action == "add":
        if not words.telling(name) & words.telling(asking.text):
            raise Refused(f'the id "{name}" should be made of words from the request.')
        doubts = []
    else:
        doubts = asking.unnamed(name, words.nearest(asking.text, described(items), asking.memory.focus))
    if form.action == "remove":
        fields = {}
        # To "drop" a flow is to see less of it.
        doubts += [f"That removes the {what} altogether."] * (not re.search(r"(?i)remov|delet", asking.text))
    return Proposed(parse({"kind": f"{form.action}_{what}", "id": name} | fields), name, doubts)
