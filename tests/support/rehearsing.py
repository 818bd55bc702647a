"""A small made-up shop, and a way to read back what a rehearsal of it recorded."""

import json
import re
import textwrap
from pathlib import Path

from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store
from runthrough.store.run_tables import CHANGES, CONVERSATIONS, EVENTS

CONFIG = """
name: Shop
now: 2026-03-10T09:00:00
records:
  orders: {file: orders.csv, key: order_id}
  tickets: {key: ticket_id}
"""
TOOLS = '''
import runthrough as rt

@rt.tool
def get_order(world: rt.World, order_id: str) -> dict:
    """Look up an order."""
    return world["orders"][order_id]

@rt.tool
def refund(world: rt.World, order_id: str, amount: float) -> dict:
    """Pay back an order."""
    order = world["orders"][order_id]
    order["refunded"] += amount
    if order["refunded"] > order["paid"]:
        raise rt.ToolError("That is more than was paid.")
    return {"refunded": order["refunded"]}

@rt.tool
def crash() -> str:
    """Has a bug."""
    return 1 / 0

@rt.tool(ends=True)
def hand_over() -> str:
    """Pass the caller on."""
    return "queued"
'''


def doc_example(page, holding):
    """The code block of a docs page that holds these words."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return next(block for block in re.findall(r"```\w+\n(.*?)```", text, re.DOTALL) if holding in block)


class Shop:
    def __init__(self, root):
        self.root, self.store = root, Store(root / "data")
        self.write("runthrough.yaml", CONFIG)
        self.write("orders.csv", "order_id,item,paid,refunded\nA1,kettle,40,0\nA2,desk,1480,0\n")
        self.write("tools.py", TOOLS)
        self.scenarios({})

    @property
    def spec(self):
        return Spec(self.root)

    def write(self, name, text):
        (self.root / name).write_text(textwrap.dedent(text), encoding="utf-8")

    def scenarios(self, *scenarios):
        whole = [{"id": f"s{n}", "opening": "Hello.", **each} for n, each in enumerate(scenarios, 1)]
        self.write("scenarios.yaml", json.dumps({"scenarios": whole}))

    def agent(self, code):
        self.write("bot.py", "import runthrough as rt\n" + textwrap.dedent(code))

    def play(self, code=None, **options):
        if code:
            self.agent(code)
        return Recorded(play_run(self.spec, self.store, RunOptions(**{"agent": "python:bot:agent", **options})))


class Recorded:
    def __init__(self, run):
        self.run = run
        self.conversations = run.read(CONVERSATIONS)
        self.events = run.read(EVENTS)
        self.changes = run.read(CHANGES)
        self.kinds = self.conversations["failure_kind"].to_list()
        self.failures = self.conversations["failure"].to_list()
        self.calls = self.events.filter(kind="tool_call")
        self.results = [result and json.loads(result) for result in self.calls["result"]]
        self.errors = self.calls["error"].to_list()
        self.after = [after and json.loads(after) for after in self.changes["after"]]

    def said(self, kind="agent"):
        return self.events.filter(kind=kind)["text"].to_list()
