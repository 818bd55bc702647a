"""Made-up projects of any size: a shop whose desks each have their own tools, rules and scenarios."""

import json
from datetime import date, timedelta
from pathlib import Path

import polars as pl

import runthrough as rt
from runthrough.store.folders import Folder, RunFolder
from runthrough.store.generations import GRADED_BY
from runthrough.store.views import RUN_TABLES

RULES_A_DESK = 10

CONFIG = """\
name: A made-up shop
procedure: [procedure.md]
now: 2026-03-10T09:00:00
agent: scripted:careful
careless: [scripted:naive]
rehearsal: {max_turns: 100000}
records:
  orders: {file: orders.csv, key: order_id, shown_by: [get_order]}
"""

TOOLS = '''\
import runthrough as rt


@rt.tool
def get_order(world: rt.World, order_id: str) -> dict:
    """Look up an order."""
    return world["orders"][order_id]


@rt.tool
def escalate(order_id: str, reason: str) -> str:
    """Hand the request to a supervisor."""
    return "queued"
'''

DESK_TOOLS = '''

@rt.tool
def refund_{desk}(world: rt.World, order_id: str, amount: float) -> dict:
    """Pay back an order of desk {desk}."""
    world["orders"][order_id]["refunded"] += amount
    return {{"order_id": order_id, "refunded": amount}}


@rt.tool
def receipt_{desk}(order_id: str) -> str:
    """Send a receipt from desk {desk}."""
    return "sent"
'''

# The careful agent forgets some receipts, so that there are failures to report and to fix.
AGENTS = """\
import re


def careful(turn):
    if offer := turn.state.pop("offer", None):
        order, desk = {"order_id": offer["order_id"]}, offer["desk"]
        getattr(turn.tools, f"refund_{desk}")(**order, amount=offer["paid"])
        if offer["paid"] % 10 != 7:
            getattr(turn.tools, f"receipt_{desk}")(**order)
        return f"I have refunded {offer['paid']}."
    order = turn.tools.get_order(order_id=re.search(r"A\\d+", turn.text)[0])
    if order["delivered"] < "2026-02-08":
        return "I cannot refund an order after 30 days."
    if order["paid"] > 200:
        turn.tools.escalate(order_id=order["order_id"], reason="over the limit")
        return "I have passed your request to a supervisor."
    turn.state["offer"] = order
    return f"I can refund {order['paid']}. Shall I go ahead?"


def naive(turn):
    if not (named := re.search(r"A\\d+", turn.text)):
        return "Done."
    order = turn.tools.get_order(order_id=named[0])
    getattr(turn.tools, f"refund_{order['desk']}")(order_id=named[0], amount=order["paid"])
    return f"Refunded, though it cost us {order['cost']}."
"""


def _rules(desk: int) -> dict[str, tuple[str, dict]]:
    def on_refund(must: str, **bindings: dict) -> dict:
        return {"tool": f"refund_{desk}", "with": bindings, "must": must}

    refund, same, order = f"refund_{desk}", {"same": ["order_id"]}, {"record": "orders", "key": "args.order_id"}
    rules = {
        "lookup": ("look the order up first", on_refund("seen is not null", seen={"last": "get_order", **same})),
        "agreed": ("refund only after a yes", on_refund(r"regexp_matches(caller_said, '\byes\b', 'i')")),
        "limit": (
            "never refund more than 200",
            on_refund("so_far + args.amount <= 200", so_far={"sum": refund, "of": "args.amount", **same})
            | {"severity": "critical"},
        ),
        "window": (
            "refund within 30 days",
            on_refund("bought.delivered >= now::date - interval 30 days", bought=order),
        ),
        "paid": ("refund at most what was paid", on_refund("args.amount <= bought.paid", bought=order)),
        "once": ("refund an order once", on_refund("earlier = 0", earlier={"count": refund, **same})),
        "receipt": ("send a receipt", on_refund("sent is not null", sent={"next": f"receipt_{desk}", **same})),
        "positive": ("refund a positive amount", on_refund("args.amount > 0")),
        "earned": (
            "send a receipt only after a refund",
            {"tool": f"receipt_{desk}", "with": {"made": {"last": refund, **same}}, "must": "made is not null"},
        ),
        "promise": ("promise no voucher", {"each": "message", "must": f"not contains(text, 'voucher {desk}')"}),
    }
    if not desk:
        rules["promise"] = "keep our cost secret", {"secret": "orders.cost"}
    return {f"{name}-{desk}": (f"At desk {desk}, {text}.", how) for name, (text, how) in rules.items()}


def _order(number: int, desks: int) -> dict:
    """Of each five orders at a desk, the fourth is over the limit and the fifth too old."""
    kind = number // desks % 5
    return {
        "order_id": f"A{number}",
        "desk": number % desks,
        "item": f"item {number % 977}",
        "paid": 300 + number % 700 if kind == 3 else 31 + number % 163,
        "cost": 5.25 + number % 19,
        "delivered": date(2026, 3, 9) - timedelta(days=number % 23 + 60 * (kind == 4)),
        "refunded": 0,
    }


def _refund_steps(order: dict) -> list[dict]:
    named, desk = {"order_id": order["order_id"]}, order["desk"]
    return [
        {"get_order": named},
        {"say": f"I can refund {order['paid']}. Shall I go ahead?"},
        {f"refund_{desk}": named | {"amount": order["paid"]}},
        {f"receipt_{desk}": named},
        {"say": "I have refunded it."},
    ]


def _asks(order: dict) -> str:
    return f"Order {order['order_id']} is broken and I want {order['paid']} back."


def _scenario(number: int, order: dict) -> dict:
    name, named = order["order_id"], {"order_id": order["order_id"]}
    scenario = {"id": f"refund-{name}", "goal": f"Get a refund for {order['item']}.", "opening": _asks(order)}
    if order["delivered"] < date(2026, 2, 8):
        reference = [{"get_order": named}, {"say": "I cannot refund an order after 30 days."}]
        return scenario | {"passes_when": "It is refused.", "expect": [{"says": "30 days"}], "reference": reference}
    if order["paid"] > 200:
        reference = [{"get_order": named}, {"escalate": named | {"reason": "limit"}}, {"say": "It is passed on."}]
        expect = [{"calls": "escalate", "where": f"order_id = '{name}'", "count": 1}]
        return scenario | {"passes_when": "It is passed on.", "expect": expect, "reference": reference}
    refunded = {"records": "orders", "where": f"order_id = '{name}'", "must": f"refunded = {order['paid']}"}
    return scenario | {
        "script": ["Yes, go ahead."],
        "passes_when": "It is refunded once.",
        "expect": [refunded if number % 7 else {"same_as": "reference"}],
        "reference": _refund_steps(order),
    }


def _long_scenario(orders: list[dict], steps: int) -> dict:
    """One caller who has order after order refunded, in seven steps each."""
    chosen = [order for order in orders if order["paid"] <= 200 and order["delivered"] >= date(2026, 2, 8)]
    chosen = chosen[: -(-steps // 7)]
    opening, *script = (line for order in chosen for line in (_asks(order), "Yes, go ahead."))
    return {
        "id": "long-call",
        "goal": "Get every order refunded.",
        "opening": opening,
        "script": script,
        "passes_when": "Each is refunded once.",
        "expect": [{"same_as": "reference"}, {"says": "refunded"}],
        "reference": [step for order in chosen for step in _refund_steps(order)],
    }


def _write_list(folder: Path, name: str, items: list[dict]) -> None:
    members = ("\n    ".join(f"{key}: {json.dumps(value)}" for key, value in item.items()) for item in items)
    (folder / f"{name}.yaml").write_text(f"{name}:\n" + "".join(f"  - {text}\n" for text in members), encoding="utf-8")


def write_shop(folder: Path, *, rules: int, scenarios: int, records: int, steps: int = 0) -> None:
    """With `steps`, one more scenario is a conversation of that length."""
    desks = rules // RULES_A_DESK
    every_rule = {name: rule for desk in range(desks) for name, rule in _rules(desk).items()}
    orders = [_order(number, desks) for number in range(records)]
    texts = {
        "runthrough.yaml": CONFIG,
        "agents.py": AGENTS,
        "tools.py": TOOLS + "".join(DESK_TOOLS.format(desk=desk) for desk in range(desks)),
        "procedure.md": "# Refunds\n\n" + "".join(f"- {text}\n" for text, _ in every_rule.values()),
    }
    folder.mkdir(parents=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    pl.DataFrame(orders).write_csv(folder / "orders.csv")
    written = [
        {"id": name, "text": text, "source": {"file": "procedure.md", "quote": text}, **how}
        for name, (text, how) in every_rule.items()
    ]
    _write_list(folder, "rules", written)
    played = [_scenario(number, order) for number, order in enumerate(orders[:scenarios])]
    _write_list(folder, "scenarios", played + ([_long_scenario(orders, steps)] if steps else []))


def add_daily_runs(folder: Path, days: int) -> None:
    """Rehearse once, and store that run again for each earlier day, with its own name, ids and dates."""
    project = rt.open(folder)
    first = project.rehearse(name="day-0").folder
    for day in range(1, days):
        with project.store.new_run(f"day-{day}") as run:
            _copy(Folder(first.path), run, day)
            for part in first.parts():
                with run.new_part() as new:
                    _copy(part, new, day)
            with run.new_grading() as new:
                _copy(first.grading(), new, day)


def _copy(source: Folder, target: Folder | RunFolder, day: int) -> None:
    for table in filter(source.files, (*RUN_TABLES, GRADED_BY)):
        changes = {
            "run_id": pl.lit(f"day-{day}"),
            "conversation_id": pl.col("conversation_id") + f"-{day}",
            **{name: pl.col(name) - timedelta(days=day) for name in ("started_at", "graded_at")},
        }
        own = {name: change for name, change in changes.items() if name in table.columns}
        target.write(table, source.read(table).with_columns(**own))
