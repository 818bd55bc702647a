"""A small made-up shop, and short ways to write its production conversations."""

import json
import shutil
from pathlib import Path

import pytest

import runthrough as rt
from support.trace_files import agent, call, caller, result

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the outside data in ../shared")

CONFIG = """
name: Shop
now: 2026-03-10T09:00:00
records:
  orders: {key: order_id, shown_by: get_order}
"""
RULES = """
rules:
  - id: look-first
    text: Look an order up before refunding it.
    source: {asked: the desk}
    tool: refund
    with: {lookup: {last: get_order, same: [order_id]}}
    must: lookup is not null
  - id: at-most-paid
    text: Refund no more than was paid.
    source: {asked: the desk}
    severity: critical
    tool: refund
    with: {bought: {record: orders, key: args.order_id}}
    must: args.amount <= bought.paid
"""
TOOLS = """
import runthrough as rt

@rt.tool
def get_order(world, order_id: str):
    return world["orders"][order_id]

@rt.tool
def refund(world, order_id: str, amount: float):
    world["orders"][order_id]["refunded"] += amount
    return "done"
"""
ORDER = {"order_id": "A1", "paid": 40, "refunded": 0, "customer_name": "Ines Okafor", "email": "ines@mail.org"}


def did(tool, answer="done", **args):
    return [call(tool, args), result(answer if isinstance(answer, str) else json.dumps(answer))]


def talk(*parts, **about):
    """Text is the caller's and the agent's by turns; anything else is messages."""
    messages, speakers = [], [caller, agent]
    for part in parts:
        if isinstance(part, str):
            messages.append(speakers[0](part))
            speakers.reverse()
        else:
            messages += part
    return {"messages": messages, **about}


LOOKED = did("get_order", ORDER, order_id="A1")
TOO_MUCH = talk(
    *("Hi, Ines Okafor here, on 415-555-0142.", "How can I help, Ines?", "I want 90 back for A1."),
    *(LOOKED, did("refund", order_id="A1", amount=90), "That is on its way."),
)


def shop(root, *conversations, rules=RULES, config=CONFIG, tools=None):
    for name, text in {"runthrough.yaml": config, "rules.yaml": rules, "tools.py": tools}.items():
        if text:
            (root / name).write_text(text, encoding="utf-8")
    project = rt.open(root)
    if conversations:
        add(project, *conversations)
    return project


def add(project, *conversations):
    file = project.root / f"traces-{len(project.store.runs())}.jsonl"
    lines = ({"id": f"{file.stem}-{n}", **each} for n, each in enumerate(conversations))
    file.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return project.import_traces(file)


def airline(root):
    project = rt.open(shutil.copytree(SHARED / "projects" / "airline", root / "airline"))
    project.import_traces(project.root / "conversations.json")
    return project
