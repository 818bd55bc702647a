import pytest

from runthrough.errors import InputError
from support.rehearsing import doc_example


def call_each(shop, tools, *calls):
    (shop.root / "tools.py").unlink()
    shop.write("tools.yaml", tools)
    shop.scenarios({"reference": list(calls), "context": {"who": "Ada"}})
    return shop.play(agent="reference")


def test_the_documented_tools_do_what_they_say(shop):
    played = call_each(
        shop,
        doc_example("tools.md", "find_orders"),
        {"get_order": {"order_id": "A1"}},
        {"find_orders": {"at_least": 100}},
        {"refund": {"order_id": "A1", "amount": "30.5"}},
        {"refund": {"order_id": "A1", "amount": 10}},
        {"open_ticket": {"order_id": "A1"}},
        {"close_ticket": {"id": "T1"}},
        {"close_ticket": {"id": "T1"}},
        "hand_over",
    )
    ticket = {"ticket_id": "T1", "order_id": "A1", "opened": "2026-03-10"}
    assert played.results == [
        *({"order_id": "A1", "item": "kettle", "paid": 40}, ["A2"], {"refunded": 30.5, "state": "done"}, None),
        *(ticket, ticket, None, "queued"),
    ]
    assert played.errors[3] == "That is more than was paid."
    assert played.after == [{"order_id": "A1", "item": "kettle", "paid": 40, "refunded": 30.5}, ticket, None]


def test_operations_need_no_sql(shop):
    tools = """
        tools:
          find: {search: orders, args: {item: "text?"}, returns: [order_id]}
          rename: {update: orders, args: {order_id: str, item: {enum: [lamp, sofa]}}, returns: [item]}
          add: {create: orders, args: {order_id: str, paid: number}}
    """
    played = call_each(
        shop,
        tools,
        *({"find": {"item": "DESK"}}, {"find": {"item": "car"}}),
        *({"rename": {"order_id": "A1", "item": item}} for item in ("lamp", "car")),
        *({"add": {"order_id": order, "paid": 2}} for order in ("A3", "A1")),
    )
    assert played.results == [[{"order_id": "A2"}], [], {"item": "lamp"}, None, {"order_id": "A3", "paid": 2}, None]


def test_values_keep_their_types(shop):
    tools = """
        tools:
          show:
            get: orders
            args: {order_id: str, note: "str?"}
            returns: {at: now, who: context.who, note: note, big: record.paid > 5, text: "'on hold'", n: 3,
                      both: "[record.paid * 2, 1.5]", joined: "record.item || '!'"}
    """
    assert call_each(shop, tools, {"show": {"order_id": "A1"}}).results == [
        {"at": "2026-03-10T09:00:00+00:00", "who": "Ada", "note": None, "big": True, "text": "on hold", "n": 3}
        | {"both": [80, 1.5], "joined": "kettle!"}
    ]


def test_a_guard_that_cannot_be_told_refuses_and_such_a_value_is_a_tool_error(shop):
    tools = """
        tools:
          guarded: {get: orders, args: {order_id: str}, guards: {must: record.item > 3}}
          broken: {update: orders, args: {order_id: str}, set: {paid: record.item + 1}}
    """
    played = call_each(shop, tools, {"guarded": {"order_id": "A1"}}, {"broken": {"order_id": "A1"}})
    assert (played.errors[0], played.kinds, played.after) == ("The request was refused.", ["tool_error"], [])


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ("get: order", 'Did you mean "orders"'),
        ("get: orders", 'no argument "order_id"'),
        ("description: nothing", "exactly one of"),
        ("reply: ok, where: 'true'", "where goes with search"),
        ("reply: ok, args: {amount: number}, guards: {must: args.amout > 1}", 'Did you mean "amount"'),
        ("reply: ok, guards: {must: recrd.paid > 1}", 'Did you mean "record"'),
        ("create: tickets, set: {state: waiting for parts}", "both kinds of quotes"),
    ],
)
def test_a_wrong_declaration_is_refused_by_line(shop, tool, message):
    with pytest.raises(InputError, match=f"tools.yaml:2: .*{message}"):
        call_each(shop, f"tools:\n  - {{name: t, {tool}}}", "t")
