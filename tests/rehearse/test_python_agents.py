import json

import pytest

import runthrough as rt
from runthrough.errors import InputError
from support.rehearsing import TOOLS


def test_a_failed_call_reaches_the_agent_and_changes_nothing(shop):
    played = shop.play("""
        def agent(turn):
            for name, args in [
                ("refund", dict(order_id="A1", amount=41)), ("get_order", dict(order_id="Z")),
                ("refund", dict(order_id="A1", amount="lots")), ("refnd", {}),
                ("refund", dict(order_id="A1", amount=float("nan"))),
            ]:
                try:
                    turn.tools[name](**args)
                except rt.ToolError:
                    pass
            turn.tools.get_order("A1")["refunded"] = 99
            return str(turn.tools.get_order("A1")["refunded"])
    """)
    assert (played.kinds, played.said(), played.after) == ([None], ["0"], [])
    assert played.results[:5] == [None] * 5
    assert [error.split()[0] for error in played.errors[:5]] == ["That", "Not", "Bad", "There", "Bad"]


def test_a_bug_in_a_tool_is_a_tool_error_even_if_the_agent_swallows_it(shop):
    played = shop.play("""
        def agent(turn):
            try:
                turn.tools.crash()
            except Exception:
                return "All is well."
    """)
    assert played.kinds == ["tool_error"]
    assert "ZeroDivisionError" in played.failures[0] and "tools.py:" in played.failures[0]
    assert played.conversations.select("completeness", "lost_end").row(0) == ("partial", True)


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    "body",
    [
        *("raise ValueError('no')", "raise SystemExit(1)", "raise TimeoutError", "next(iter([]))"),
        *("raise __import__('asyncio').CancelledError", "turn.tools.get_order('Z')", "raise KeyboardInterrupt"),
        *("return None", "return ' '", "return 7", "return object()", "return [1]", "return []", "return {'a': 1}"),
        "return [{'role': 'assistant', 'content': 3}]",
    ],
)
def test_an_agent_that_raises_or_returns_rubbish_spoils_one_conversation(shop, kind, body):
    shop.scenarios({"opening": "bad"}, {})
    played = shop.play(f"{kind} agent(turn):\n    if turn.text == 'bad':\n        {body}\n    return 'Hi.'")
    assert played.kinds == ["agent_error", None]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("def", "time.sleep(60)"),
        ("def", "while True: pass"),
        ("async def", "await asyncio.sleep(60)"),
        ("async def", "time.sleep(3)"),
    ],
)
def test_an_agent_that_hangs_times_out_and_the_run_goes_on(shop, kind, body):
    shop.scenarios({"opening": "bad"}, {})
    code = f"import asyncio, time\n{kind} agent(turn):\n    if turn.text == 'bad':\n        {body}\n    return 'Hi.'"
    assert shop.play(code, timeout=0.4, concurrency=1).kinds == ["timeout", None]


def test_an_agent_that_retries_for_ever_meets_the_limit_on_calls(shop):
    code = """
        def agent(turn):
            while True:
                try:
                    turn.tools.get_order("Z")
                except Exception:
                    pass
    """
    played = shop.play(code, max_calls=5)
    assert (played.kinds, played.calls.height) == (["turn_limit"], 6)


def test_conversations_played_at_once_have_their_own_world_and_state(shop):
    shop.scenarios({"script": ["Again."]})
    code = """
        import asyncio
        async def agent(turn):
            turn.state["n"] = turn.state.get("n", 0) + 1
            await asyncio.sleep(0.01)
            return f"{turn.state['n']} {turn.tools.refund('A1', 20)['refunded']:g}"
    """
    assert shop.play(code, k=20).said() == ["1 20", "2 40"] * 20


def test_calls_in_flight_at_once_share_a_step_and_neither_had_the_others_result(shop):
    played = shop.play("""
        import asyncio
        async def agent(turn):
            await asyncio.gather(
                asyncio.to_thread(turn.tools.get_order, "A1"), asyncio.to_thread(turn.tools.refund, "A1", 5)
            )
            turn.tools.get_order("A2")
            return "Done."
    """)
    assert played.calls.select("step", "answered_at").rows() == [(2, 3), (2, 3), (3, 4)]


def test_changes_are_numbered_in_the_order_that_they_reached_the_world(shop):
    shop.write("tools.py", TOOLS.replace("    order = ", "    __import__('time').sleep(0.002)\n    order = "))
    code = """
        import asyncio
        @rt.wrap
        async def refund(order_id, amount): ...
        async def agent(turn):
            await asyncio.gather(*(refund("A2", n) for n in range(1, 9)))
            return "Done."
    """
    changes = shop.play(code, k=8).changes.sort("seq")
    for _, own in changes.group_by("conversation_id"):
        assert own["before"][1:].to_list() == own["after"][:-1].to_list()
        assert json.loads(own["after"][-1])["refunded"] == 36


MESSAGES = """
import json
def asked(text, *calls):
    made = [{"id": n, "function": {"name": n, "arguments": json.dumps(args)}} for n, args in calls]
    answers = [{"role": "tool", "tool_call_id": n, "content": "ok"} for n, _ in calls]
    return [{"role": "assistant", "content": text, "tool_calls": made}, *answers]
DONE = {"role": "assistant", "content": "Done."}
LOOK, PAY = ("get_order", {"order_id": "A1"}), ("refund", {"order_id": "A1", "amount": 5})
def agent(turn):
"""


def test_returned_messages_order_the_turn_and_add_the_agents_own_calls(shop):
    body = """
    turn.tools.get_order("A1"), turn.tools.refund("A1", 5), turn.tools.get_order("A2")
    return [*turn.messages, *asked(None, ("search", {})), *asked("One moment.", LOOK, PAY), DONE]
    """
    played = shop.play(MESSAGES + body)
    rows = [(e["tool"] or e["text"], e["step"], e["answered_at"]) for e in played.events.iter_rows(named=True)]
    assert rows == [
        *[("Hello.", 1, None), ("search", 2, 2), ("One moment.", 3, None), ("get_order", 3, 5), ("refund", 3, 5)],
        *[("get_order", 4, 6), ("Done.", 5, None)],
    ]
    assert (played.kinds, played.changes["seq"].to_list()) == ([None], [4])


def test_an_agent_that_bypassed_a_mock_which_changes_records_is_blocked(shop):
    played = shop.play(MESSAGES + "    return [*asked(None, PAY), DONE]")
    assert (played.kinds, played.calls["tool"].to_list()) == (["blocked"], ["refund"])


def test_a_call_that_was_only_asked_for_is_not_a_successful_one(shop):
    played = shop.play(MESSAGES + "    return asked('Refunded.', PAY)[:1]")
    assert (played.kinds, played.errors) == (["agent_error"], ["The call was never made."])


WRAPPED = """
import pathlib
def real(): pathlib.Path(__file__).with_name("ran").touch(); return "real"
@rt.wrap
def refund(order_id, amount=3): return real()
@rt.wrap
def email(to): return real()
@rt.wrap(live=True)
def weather(city): return real()
"""


@pytest.mark.parametrize(
    ("call", "kind", "result", "ran"),
    [
        ("refund('A1')", None, {"refunded": 3}, False),
        ("email('x')", "blocked", None, False),
        ("weather('Oslo')", None, "real", True),
    ],
)
def test_a_wrapped_tool_runs_for_real_only_if_live(shop, call, kind, result, ran):
    played = shop.play(f"{WRAPPED}def agent(turn):\n    try: {call}\n    except Exception: pass\n    return 'Done.'")
    assert (played.kinds, played.results, (shop.root / "ran").exists()) == ([kind], [result], ran)


@pytest.mark.parametrize(("concurrency", "kind"), [(1, None), (4, "blocked")])
def test_a_wrapped_tool_on_a_thread_with_no_context_never_runs_for_real(shop, concurrency, kind):
    agent = """
from concurrent.futures import ThreadPoolExecutor
def agent(turn):
    with ThreadPoolExecutor() as pool:
        pool.submit(refund, "A1")
    return "Done."
"""
    assert shop.play(WRAPPED + agent, concurrency=concurrency).kinds == [kind]
    assert not (shop.root / "ran").exists()


def test_a_wrapped_tool_does_not_run_for_real_as_the_agent_is_imported(shop):
    with pytest.raises(InputError, match=r"bot.py:\d+: .*refund was called outside any conversation"):
        shop.play(WRAPPED + "refund('A1')")
    assert not (shop.root / "ran").exists()


def test_a_wrapped_function_runs_as_before_outside_a_rehearsal(shop):
    shop.play(agent="noop")
    assert rt.wrap(lambda amount: amount + 1, name="refund")(1) == 2


def test_keys_that_an_agent_repeats_are_not_stored(shop, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "abc123-made-up-key")
    monkeypatch.setenv("SORT_KEY", "order_id")
    played = shop.play("""
        import os
        def agent(turn):
            turn.tools.get_order("A1")
            turn.tools.get_order(os.environ["SHOP_API_KEY"])
    """)
    assert json.loads(played.calls["args"][1]) == {"order_id": "[key]"}
    assert "made-up-key" not in str(played.events.rows() + played.conversations.rows())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": "python:bot:agnt"}, 'Did you mean "agent"'),
        ({"agent": "python:bot"}, "python:module:function"),
        ({"agent": "python:bot:other"}, "one argument"),
        ({"agent": "scripted:careful"}, "agents.py"),
        ({"agent": None}, "name the agent"),
        ({"agent": "reference"}, "no scenario has a reference"),
        ({"without_policy": True}, "not a model"),
        ({"scenarios": []}, "no scenarios"),
        ({"scenarios": ["s11"]}, 'Did you mean "s1"'),
        ({"k": 0}, "k cannot be 0"),
    ],
)
def test_a_refusal_comes_before_anything_is_written(shop, options, message):
    with pytest.raises(InputError, match=message):
        shop.play("def agent(turn): return 'Hi.'\ndef other(): pass", **options)
    assert not shop.store.path.exists()


def test_an_agent_may_annotate_with_names_that_only_a_type_checker_imports(shop):
    played = shop.play("""
        from typing import TYPE_CHECKING

        if TYPE_CHECKING:
            from some_framework import Order, RunContext, Turn

        @rt.wrap
        def get_order(context: RunContext[str], order_id: str) -> Order:
            raise AssertionError("the real one ran")

        def agent(turn: Turn) -> str:
            return str(get_order(object(), "A1")["refunded"])
    """)
    assert (played.kinds, played.said()) == ([None], ["0"])
