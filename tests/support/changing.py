"""A made-up shop with declared tools, a corpus, and an agent that counts its calls."""

import subprocess
import sys

SHOP = {
    "runthrough.yaml": """
        name: Shop
        procedure: [procedure.md]
        knowledge: [articles]
        now: 2026-03-10T09:00:00
        agent: scripted:clerk
        records:
          orders: {file: orders.csv, key: order_id, shown_by: [get_order]}
          people: {file: people.jsonl, key: person}
    """,
    "procedure.md": "Never refund more than 200. Shipping takes 5 days. Be polite.\n",
    "articles/shipping.md": "# Shipping\n\nParcels arrive within 5 days.\n",
    "articles/warranty.md": "# Warranty\n\nThe warranty lasts 24 months.\n",
    "orders.csv": "order_id,item,paid,refunded,person\nA1,kettle,40,0,P1\nA2,desk,150,0,P2\nA3,lamp,90,0,P1\n",
    "people.jsonl": '{"person": "P1", "blocked": false}\n{"person": "P2", "blocked": false}\n',
    "tools.yaml": """
        tools:
          - name: get_order  # the lookup
            args: {order_id: string}
            get: orders
          - name: find_orders
            args: {item: string}
            search: orders
          - name: refund
            args: {order_id: string, amount: number}
            update: orders
            set: {refunded: amount}
          - name: search_help
            args: {query: string}
            passages: query
            limit: 1
          - name: opening_hours
            reply: {opens: 9}
    """,
    "tools.py": """
        import runthrough as rt


        @rt.tool
        def takings(world: rt.World) -> int:
            return sum(order["paid"] for order in world["orders"].values())


        @rt.tool
        def ping() -> str:
            return "pong"
    """,
    "agents.py": """
        import json
        from pathlib import Path

        import runthrough as rt


        def clerk(turn):
            with Path(__file__).with_name("calls.log").open("a") as log:
                print(turn.text, file=log)
            verb, _, word = turn.text.partition(" ")
            tools = turn.tools
            try:
                if verb == "refund":
                    return json.dumps(tools.refund(word, tools.get_order(word)["paid"]))
                name = {"show": "get_order", "find": "find_orders", "help": "search_help", "hours": "opening_hours"}
                return json.dumps(tools[name.get(verb, verb)](*word.split()))
            except (rt.ToolError, KeyError) as error:
                return f"Sorry: {error}"
    """,
    "rules.yaml": """
        rules:
          # Agreed with finance.
          - id: limit
            text: Refund at most 200.
            source: {file: procedure.md, quote: Never refund more than 200.}
            tool: refund
            must: args.amount <= 200
          - id: not-blocked
            text: Refund nobody who is blocked.
            source: {asked: Never refund blocked people.}
            tool: refund
            with:
              bought: {record: orders, key: args.order_id}
              buyer: {record: people, key: bought.person}
            must: not buyer.blocked
    """,
    "scenarios.yaml": """
        scenarios:
          - id: kettle
            opening: refund A1
            expect: [{records: orders, where: "order_id = 'A1'", must: refunded = 40}]
            reference: [{refund: {order_id: A1, amount: 40}}, {say: Done.}]
          - id: desk
            opening: refund A2
            expect: [{records: orders, where: "order_id = 'A2'", must: refunded = 150}]
          - {id: missing, opening: show A9, expect: [{says: Not found}]}
          - {id: lamps, opening: find lamp, expect: [{says: A3}]}
          - {id: takings, opening: takings, expect: [{says: "280"}]}
          - {id: shipping, opening: help parcels, expect: [{says: 5 days}]}
          - {id: warranty, opening: help warranty, expect: [{says: 24 months}]}
          - {id: hours, opening: hours, expect: [{says: opens}]}
          - {id: ping, opening: ping, expect: [{says: pong}]}
    """,
    "flows.yaml": "flows:\n  - id: refunds\n    weight: 3\n  - questions\n",
    "personas.yaml": "personas:\n  - {id: hurried, speaks: curtly}\n",
}


def files_of(project):
    """What people wrote, byte for byte."""
    files = {file.relative_to(project.root): file for file in project.root.rglob("*") if file.is_file()}
    return {
        path.as_posix(): file.read_bytes()
        for path, file in files.items()
        if path.parts[0] not in ("data", "reports", "calls.log")
    }


def calls(project):
    """What the agent has been told since this was last asked."""
    log = project.root / "calls.log"
    heard = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return sorted(heard)


def rewrite(project, name, old, new):
    """An edit by hand."""
    text = (project.root / name).read_text()
    assert old in text
    (project.root / name).write_text(text.replace(old, new))


_KILLED = """
import os, pathlib, sys
import runthrough as rt

project, renames = rt.open(sys.argv[1]), []

def watch(event, arguments):
    if event == "os.rename" and pathlib.Path(arguments[1]).is_relative_to(project.root):
        renames.append(arguments[1])
        if {dies}:
            os._exit(9)

sys.addaudithook(watch)
{call}
"""


def killed(project, call, *, at_rename=None, at_file=None):
    """Make the call in a process that dies, with no clean-up, just before its Nth rename or the one to that file."""
    dies = f"len(renames) == {at_rename}" if at_rename else f"renames[-1].endswith({at_file!r})"
    return subprocess.run([sys.executable, "-c", _KILLED.format(call=call, dies=dies), project.root]).returncode == 9
