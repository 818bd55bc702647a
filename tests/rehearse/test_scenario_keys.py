import json

import pytest

from runthrough.errors import InputError
from runthrough.rehearse.reference import reference_steps, replay
from support.rehearsing import doc_example

ECHO = "def agent(turn): return turn.text"
RETRIES = """
def agent(turn):
    for _ in range(2):
        try:
            return f"{turn.tools.refund('A1', 10)['refunded']:g}"
        except rt.ToolError:
            pass
    return "Sorry."
"""


def test_script_lines_depend_on_what_the_agent_said(shop):
    script = [
        {"say": "skipped", "if_agent_said": "postcode"},
        {"say": "one", "if_agent_said": ["zip", "HELLO"]},
        {"say": "not this", "unless_agent_said": "one", "else": "two"},
        {"say": "three", "if_agent_matches": "^t.o$"},
        {"say": "never", "if_agent_said": "hello"},
    ]
    shop.scenarios({"script": script})
    assert shop.play(ECHO).said("caller") == ["Hello.", "one", "two", "three"]


def test_a_conversation_ends_by_a_tool_or_at_the_turn_limit(shop):
    shop.scenarios({"script": ["a", "b"]}, {"script": ["a"]})
    assert shop.play(ECHO, max_turns=2).kinds == ["turn_limit", None]
    ended = shop.play("def agent(turn): turn.tools.hand_over()")
    assert (ended.kinds, ended.said("caller")) == ([None, None], ["Hello.", "Hello."])


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [
        ({"kind": "timeout"}, "504", "10"),
        ({"kind": "rate-limit", "nth": 1}, "429", "10"),
        ({"call": "every"}, "500", "Sorry."),
        ({"kind": "fail_after"}, "504", "20"),
    ],
)
def test_a_fault_fails_the_nth_call_and_only_fail_after_keeps_its_change(shop, fault, status, said):
    shop.scenarios({"faults": [{"tool": "refund", **fault}]})
    played = shop.play(RETRIES)
    assert (played.errors[0][:3], played.results[0], played.said()) == (status, None, [said])


def test_given_overrides_fields_or_adds_a_record(shop):
    shop.scenarios({"given": {"orders": [{"order_id": "A1", "paid": 5}, {"order_id": 77, "paid": 1}]}})
    played = shop.play("def agent(turn): return str(turn.tools.get_order(77)['paid'])")
    assert played.changes["seq"].to_list() == [-1, -1]
    assert played.after == [{"order_id": "A1", "item": "kettle", "paid": 5, "refunded": 0}, {"order_id": 77, "paid": 1}]
    assert played.said() == ["1"]


def test_a_history_is_shown_to_the_agent_and_marked_in_either_spelling(shop):
    steps = [{"caller": "A1?"}, {"get_order": {"order_id": "A1"}, "result": {"paid": 40}}, {"agent": "Found it."}]
    shop.scenarios({"history": steps})
    first = shop.play("import json\ndef agent(turn): return json.dumps(turn.messages[:-1])")
    shop.scenarios({"history": json.loads(first.said()[-1])})
    second = shop.play()
    assert first.events["history"].to_list() == [True, True, True, None, None]
    assert first.events.drop("conversation_id").equals(second.events.drop("conversation_id"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"given": {"order": [{}]}}, 'Did you mean "orders"'),
        ({"given": {"orders": [{"paid": 1}]}}, "needs its key"),
        ({"faults": [{"tool": "refnd"}]}, 'Did you mean "refund"'),
        ({"faults": [{"tool": "refund", "kind": "timout"}]}, 'Did you mean "timeout"'),
        ({"script": [{"say": "a", "if": "b"}]}, "if_agent_said"),
        ({"script": [{"say": "a", "if_agent_matches": "("}]}, "regular expression"),
    ],
)
def test_a_scenario_that_cannot_be_played_is_refused_by_line(shop, keys, message):
    shop.scenarios(keys)
    with pytest.raises(InputError, match=f"scenarios.yaml:1: .*{message}"):
        shop.play(agent="noop")


def test_the_documented_scenario_plays(shop):
    shop.write("scenarios.yaml", doc_example("scenarios.md", "lost-answer"))
    assert shop.spec.scenarios[0].knows == ["postcode: N1 7AA"]
    assert shop.play(agent="noop").said("caller")[1:] == ["Yes, go ahead."]


def test_a_reference_is_replayed_and_its_events_map_to_its_steps(shop):
    shop.write("scenarios.yaml", "scenarios:\n- id: a\n  opening: Hi\n  " + "\n  ".join(
        doc_example("scenarios.md", "reference:\n").splitlines()
    ))  # fmt: skip
    spec = shop.spec
    played = replay(spec, spec.scenarios[0], spec.seeds, spec.config.now)
    assert (played.failure, [change.seq for change in played.changes]) == (None, [4])
    events = [(event.seq, event.kind, event.history) for event in played.events]
    assert reference_steps(spec.scenarios[0], events) == {1: 0, 2: 1, 4: 3, 5: 4}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"reference": [{"say": "a"}, {"say": "b"}]}, "Step 2 of the reference is never reached"),
        ({"reference": [{"say": "a"}], "script": ["More."]}, 'ends before it answers the caller\'s line "More."'),
    ],
)
def test_a_reference_that_does_not_fit_its_script_says_so(shop, keys, message):
    shop.scenarios(keys, {})
    [failure] = shop.play(agent="reference").failures
    assert message in failure


def test_a_reference_never_runs_a_live_tool(shop):
    shop.write("tools.py", "import runthrough as rt\n@rt.tool(live=True)\ndef pay(): return 'paid'")
    shop.scenarios({"reference": ["pay"]})
    played = shop.play(agent="reference")
    assert (played.kinds, played.results) == (["blocked"], [None])
