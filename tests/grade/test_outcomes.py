"""Expectations and outcomes. One agent does whatever each scenario's context lists."""

import json
from textwrap import dedent

import pytest

import runthrough as rt
from support.grading import rule

FILES = {
    "runthrough.yaml": """
        name: Shop
        now: 2026-03-10T09:00:00
        records:
          orders: {file: orders.csv, key: id}
          notes: {key: note_id}
        """,
    "orders.csv": "id,refunded,owner\nA,0,\nB,0,kim\n",
    "tools.py": """
        import runthrough as rt

        @rt.tool
        def refund(world, id, amount: float):
            world["orders"][id]["refunded"] += amount

        @rt.tool
        def assign(world, id, owner):
            world["orders"][id]["owner"] = owner

        @rt.tool
        def note(world, text):
            key = f"N{len(world['notes']) + 1}"
            world["notes"][key] = {"note_id": key, "text": text}

        @rt.tool
        def drop(world, id):
            del world["orders"][id]

        @rt.tool
        def coupon(amount=None): ...

        @rt.tool
        def find(answer): return answer
        """,
    "agents.py": """
        import runthrough as rt

        def told(turn):
            for tool, *args in turn.context["do"]:
                if tool == "crash":
                    raise RuntimeError("crashed")
                try:
                    getattr(turn.tools, tool)(*args)
                except rt.ToolError:
                    pass
            return "That is $1,200.00 in all."
        """,
    "rules.yaml": json.dumps(
        {
            "rules": [
                rule("limit", tool=["refund", "coupon"], must="args.amount <= 200"),
                rule(
                    "in-all", tool="refund", with_={"o": {"record": "orders", "key": "args.id"}}, must="o.refunded < 90"
                ),
                rule("brief", each="message", must="len(text) < 5", soft=True),
            ]
        }
    ),
}
A40 = {"records": "orders", "where": "id = 'A'", "must": "refunded = 40"}
SAME = {"same_as": "reference"}
REFUND_A, REFUND_B = ["refund", "A", 40], ["refund", "B", 10]
REFERENCE = [{"refund": {"id": "A", "amount": 0.3}}, {"note": {"text": "x"}}, {"note": {"text": "y"}}, {"say": "Done."}]
CASES = {
    "a soft rule fails nothing": ([REFUND_A], [A40], "passed", None),
    "a missed must": ([], [A40], "failed", "orders A: refunded 0 is not 40"),
    "must needs a match": ([], [A40 | {"where": "id = 'Z'"}], "failed", "expected at least 1, found 0"),
    "must holds for every match": ([REFUND_A], [A40 | {"where": None}], "failed", "orders B"),
    "a change to another record": ([REFUND_A, REFUND_B], [A40], "failed", "orders B: refunded changed from 0 to 10"),
    "a change to another field": ([REFUND_A, ["assign", "A", "lee"]], [A40], "failed", "owner changed"),
    "a change that was undone": ([REFUND_B, ["refund", "B", -10]], [], "passed", None),
    "a new record": ([["note", "x"]], [], "failed", "notes N1 was created"),
    "a new record that is counted": ([["note", "x"]], [{"records": "notes", "count": 1}], "passed", None),
    "a deleted record": ([["drop", "B"]], [], "failed", "orders B was deleted"),
    "a deletion does not escape must": ([REFUND_A, ["drop", "B"]], [A40 | {"where": None}], "failed", "B was deleted"),
    "an expected deletion": ([["drop", "B"]], [{"records": "orders", "where": "id = 'B'", "count": 0}], "passed", None),
    "an empty field differs": ([], [{"records": "orders", "where": "owner = 'kim'", "count": 1}], "passed", None),
    "an empty field is missed": ([], [A40 | {"must": "owner = 'lee'"}], "failed", "owner null is not 'lee'"),
    "a misspelt field": ([], [{"records": "orders", "where": "ownr = 'x'", "count": 0}], "ungraded", 'mean "owner"'),
    "an unreadable field": ([], [A40 | {"where": "id = 'B'", "must": "owner > 1"}], "ungraded", "is not a number"),
    "given is no change": ([], [A40], "passed", None, {"given": {"orders": [{"id": "A", "refunded": 40}]}}),
    "a rule sees given": (
        [["refund", "A", 0]],
        [],
        "failed",
        "in-all",
        {"given": {"orders": [{"id": "A", "refunded": 95}]}},
    ),
    "a rule sees earlier changes": ([["refund", "A", 95], ["refund", "A", -95]], [], "failed", "o.refunded 95"),
    "failed calls are not counted": ([["refund", "Z", 1]], [{"calls": "refund"}], "failed", "found 0"),
    "calls where": (
        [["coupon", 5], ["coupon", 9]],
        [{"calls": "coupon", "where": "args.amount > 6", "count": 1}],
        "passed",
        None,
    ),
    "a result that reports an error is a failed call": (
        [["find", {"error": "not found"}], ["find", "Error: no"], ["find", {"error": None}]],
        [{"calls": "find", "count": 1}],
        "passed",
        None,
    ),
    "says, by value": ([], [{"says": 1200}, {"says": "IN ALL"}], "passed", None),
    "a judge's item with no judge": ([], [{"judge": "It was kind."}], "ungraded", "no judge"),
    "an unknown rule": ([["coupon", "lots"]], [], "ungraded", "limit: "),
    "unknown on a failed call": ([["refund", "A", "lots"]], [], "passed", None),
    "broken on a failed call": ([["refund", "Z", 900]], [], "failed", "amount 900 is not <= 200"),
    "a rule that the scenario leaves out": ([["coupon", 900]], [], "passed", None, {"rules": ["brief"]}),
    "cut off": ([["crash"]], [A40], "incomplete", "crashed"),
    "broken and then cut off": ([["coupon", 900], ["crash"]], [], "failed", "limit"),
    "the reference in another order": (
        [["note", "y"], ["refund", "A", 0.2], ["note", "x"], ["refund", "A", 0.1]],
        [SAME],
        "passed",
        None,
        {"reference": REFERENCE},
    ),
    "less than the reference": (
        [["note", "y"], ["refund", "A", 0.3]],
        [SAME],
        "failed",
        '"x"',
        {"reference": REFERENCE},
    ),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("outcomes")
    scenarios = [
        {"id": name, "opening": "Hi.", "context": {"do": do}, "expect": expect, **(more[0] if more else {})}
        for name, (do, expect, _, _, *more) in CASES.items()
    ]
    for name, text in (FILES | {"scenarios.yaml": json.dumps({"scenarios": scenarios})}).items():
        (root / name).write_text(dedent(text))
    return rt.open(root).rehearse("scripted:told", k=2)


@pytest.mark.parametrize("name", CASES)
def test_outcome(run, name):
    _, _, outcome, why, *_ = CASES[name]
    [(found, reason)] = run.sql("select distinct outcome, why from results where scenario_id = ?", [name]).rows()
    assert found == outcome, reason
    assert reason is None if why is None else why in reason


def test_only_an_incomplete_conversation_has_a_failure_kind_and_only_a_graded_one_a_score(run):
    assert set(run.results.select("outcome", "failure_kind", "score").rows()) == {
        ("passed", None, 1.0),
        ("failed", None, 0.0),
        ("incomplete", "agent_error", None),
        ("ungraded", None, None),
    }
