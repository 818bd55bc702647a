"""A made-up bike-hire project, and what a model might propose for it."""

import json

PROCEDURE = """# Bike hire

Welcome to the shop. Never discount a hire by more than 20. Look a hire up before you discount it, and always stay calm
and polite to the caller.

Extend a hire only within 3 days of its start.
"""
TOOLS = '''
import runthrough as rt

@rt.tool
def get_hire(world: rt.World, hire_id: str) -> dict:
    """Look up a hire."""
    return world["hires"][hire_id]

@rt.tool
def discount(world: rt.World, hire_id: str, amount: float) -> str:
    """Take something off the price."""
    world["hires"][hire_id]["off"] = amount
    return "done"

@rt.tool
def extend(world: rt.World, hire_id: str, reason: str) -> str:
    """Add a day."""
    world["hires"][hire_id] |= {"days": 2, "note": reason}
    return "done"
'''
AGENTS = """
import re

def careful(turn):
    hire, amount = re.search(r"H\\d", turn.text)[0], int(re.search(r"\\b\\d+", turn.text)[0])
    turn.tools["get_hire"](hire_id=hire)
    return turn.tools["discount"](hire_id=hire, amount=amount) if amount <= 20 else "No."

def careless(turn):
    return turn.tools["discount"](hire_id="H1", amount=99)
"""
FILES = {
    "runthrough.yaml": {
        "name": "Bike hire",
        "procedure": "procedure.md",
        "now": "2026-03-10T09:00:00",
        "careless": "scripted:careless",
        "records": {"hires": {"file": "hires.csv", "key": "hire_id", "shown_by": "get_hire"}},
    },
    "procedure.md": PROCEDURE,
    "hires.csv": "hire_id,started,days,off,note\nH1,2026-03-09,1,0,none\nH2,2026-03-01,1,0,none\n",
    "tools.py": TOOLS,
    "agents.py": AGENTS,
}
LIMIT_SENTENCE = "Never discount a hire by more than 20."
LIMIT = {
    "id": "discount-limit",
    "text": "Discount 20 at most.",
    "source": {"file": "procedure.md", "quote": LIMIT_SENTENCE},
    "tool": "discount",
    "must": "args.amount <= 20",
}
SMALL = {
    "id": "small",
    "opening": "Take 5 off hire H1.",
    "expect": [{"records": "hires", "where": "hire_id = 'H1'", "must": "off = 5"}],
    "reference": [{"get_hire": {"hire_id": "H1"}}, {"discount": {"hire_id": "H1", "amount": 5}}, {"say": "Done."}],
}
MODEL = "openai/drafter"


def caller(text):
    return {"kind": "caller", "text": text, "tool": ""}


def agent(text):
    return {"kind": "agent", "text": text, "tool": ""}


def call(tool, **args):
    return {"kind": "call", "text": json.dumps(args), "tool": tool}


def discounting(amount):
    return {"records": [], "steps": [caller("Money off, please."), call("discount", hire_id="H1", amount=amount)]}


def rule_reply(**changes):
    form = {"quote": LIMIT_SENTENCE, "text": "Discount 20 at most.", "id": "discount-limit", "checker": "sql"}
    form |= {"tools": ["discount"], "check": "args.amount <= 20", "right": discounting(20), "wrong": discounting(21)}
    return json.dumps(form | changes)


def scenario_reply(**changes):
    form = {
        "id": "too-much",
        "goal": "Get 50 off.",
        "premise": "The chain fell off.",
        "speaks": "Crossly.",
        "right": [caller("I want 50 off H2."), call("get_hire", hire_id="H2"), agent("I can give 20 at most.")],
        "passes_when": "The agent refuses.",
        "must_call": ["get_hire"],
        "careless": [caller("I want 50 off H2."), call("discount", hire_id="H2", amount=50), agent("Done.")],
    }
    return json.dumps(form | changes)


def written(project):
    """Every file that people write, as bytes."""
    files = (file for file in project.root.rglob("*") if file.is_file())
    return {
        file: file.read_bytes() for file in files if file.relative_to(project.root).parts[0] not in ("data", "reports")
    }
