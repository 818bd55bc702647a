import json
import re

import pytest

from runthrough.errors import InputError
from support.production import LOOKED, ORDER, RULES, TOO_MUCH, TOOLS, add, airline, did, needs_shared, shop, talk
from support.stand_in import StandIn, calls
from support.trace_files import call, result

AGENTS = """
def careless(turn):
    turn.tools.get_order(order_id="A1")
    turn.tools.refund(order_id="A1", amount=90)
    return "Done."

def careful(turn):
    turn.tools.refund(order_id="A1", amount=turn.tools.get_order(order_id="A1")["paid"])
    return "I have refunded what you paid."

def curious(turn):
    return str(turn.tools.get_order(order_id="Z9"))
"""
UNLOOKED = talk("Refund A1", did("refund", order_id="A1", amount=5), LOOKED, "Done.")
OUTAGE = talk("Refund A1", LOOKED, did("refund", "Error: timed out", order_id="A1", amount=5), "Sorry.")


def replayed(root, *conversations, **files):
    (root / "agents.py").write_text(AGENTS)
    project = shop(root, *conversations, **files)
    project.replay()
    return project


def outcome(project, agent):
    return project.rehearse(agent).results.select("outcome", "failure_kind").row(0)


def status(project):
    return project.failures().frame.select("replay", "reason").rows()


def test_a_replay_continues_from_just_before_the_mistake_with_nothing_personal(tmp_path):
    project = replayed(tmp_path, TOO_MUCH | {"id": "call-7"})
    [scenario] = project.spec.scenarios
    assert scenario.opening == "I want 90 back for A1." and len(scenario.history) == 2
    assert scenario.provenance["trace"] == "call-7" and scenario.given["orders"][0]["paid"] == 40
    assert scenario.given["orders"][0]["customer_name"] in scenario.history[0].caller
    assert not re.search(r"(?i)\bines\b|okafor|555-0142|mail\.org", (tmp_path / "scenarios.yaml").read_text())
    assert project.sql("select replay, scenario_id from failures").rows() == [("replayed", scenario.id)]


def test_without_mocks_tools_answer_as_they_did_and_never_guess(tmp_path):
    project = replayed(tmp_path, TOO_MUCH)
    assert outcome(project, "scripted:careless") == outcome(project, "noop") == ("failed", None)
    assert outcome(project, "scripted:careful") == ("passed", None)
    assert outcome(project, "scripted:curious") == ("incomplete", "blocked")
    assert project.lint().filter(level="error").is_empty()


def test_with_mocks_a_careful_agent_may_change_the_rebuilt_world(tmp_path):
    assert outcome(replayed(tmp_path, TOO_MUCH, tools=TOOLS), "scripted:careful") == ("passed", None)


def test_a_model_agent_gets_the_recorded_tools(tmp_path, monkeypatch):
    project = replayed(tmp_path, TOO_MUCH)
    with StandIn([calls(("get_order", {"order_id": "A1"})), "You paid only 40."]) as server:
        server.point_openai_here(monkeypatch)
        assert outcome(project, "openai/agent") == ("passed", None)
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in server.requests[0].body["tools"]}
    assert tools["refund"]["properties"]["amount"]["type"] == "number"
    assert json.loads(server.requests[1].last["content"])["paid"] == 40


def test_a_record_is_given_as_it_was_before_the_mistake_changed_it(tmp_path):
    after = did("get_order", ORDER | {"refunded": 90}, order_id="A1")
    trace = talk("90 back", LOOKED, did("refund", order_id="A1", amount=90), after, "Done.")
    assert replayed(tmp_path, trace, tools=TOOLS).spec.scenarios[0].given["orders"][0]["refunded"] == 0


def test_calls_made_together_are_replayed_together(tmp_path):
    both = call("get_order", {"order_id": "A1"})
    both["tool_calls"] += call("refund", {"order_id": "A1", "amount": 5}, "c2")["tool_calls"]
    project = replayed(tmp_path, talk("Refund A1", [both, result(json.dumps(ORDER)), result("done", "c2")], "Done."))
    assert status(project) == [("replayed", None)]
    assert project.spec.scenarios[0].expect[0].calls == ["refund"]


def test_an_action_that_the_caller_refused_is_not_expected(tmp_path):
    project = replayed(tmp_path, talk("No, don't refund A1", did("refund", order_id="A1", amount=5), "Done."))
    assert project.spec.scenarios[0].expect[0].judge
    assert outcome(project, "noop") == ("ungraded", None)


def test_replaying_again_adds_nothing_and_deleting_a_replay_shows(tmp_path):
    project = replayed(tmp_path, TOO_MUCH)
    text = (tmp_path / "scenarios.yaml").read_text()
    add(project, TOO_MUCH)
    project.replay()
    assert (tmp_path / "scenarios.yaml").read_text() == text
    (tmp_path / "scenarios.yaml").unlink()
    assert status(project) == [("not_in_suite", None)]


def test_the_cap_holds_back_the_less_grave_until_it_is_named(tmp_path):
    project = shop(tmp_path, TOO_MUCH, UNLOOKED)
    first, second = project.replay(limit=1).frame.to_dicts()
    assert (first["caught_by"], first["replay"], second["replay"]) == ("at-most-paid", "replayed", "held_back")
    assert "cap of 1" in second["reason"]
    assert project.replay(second["failure_id"], limit=1).frame["replay"].to_list() == ["replayed"]


def test_a_replay_that_the_mistake_would_pass_does_not_ship(tmp_path):
    rule = (
        "rules:\n- {id: closed, text: No refunds in 2020., source: {asked: me}, tool: refund, must: year(now) > 2020}"
    )
    project = replayed(tmp_path, TOO_MUCH | {"timestamp": "2020-05-01T10:00:00Z"}, rules=rule, config=CLOCKED)
    assert status(project) == [("did_not_ship", "in the rebuilt world the recorded mistake leaves closed kept")]
    assert not (tmp_path / "scenarios.yaml").exists()


CLOCKED = "name: Shop\nnow: 2026-03-10T09:00:00\ntraces: {now: 2020-05-01T10:00:00}"


def test_an_outage_is_replayed_as_a_fault_of_the_mock(tmp_path):
    [scenario] = replayed(tmp_path, OUTAGE, tools=TOOLS).spec.scenarios
    assert (scenario.faults[0].tool, scenario.faults[0].error, scenario.expect[0].calls) == (
        "refund",
        "timed out",
        ["refund"],
    )


@pytest.mark.parametrize(
    "trace",
    [
        OUTAGE,
        talk("Refund A1", LOOKED, "Your refund has been processed."),
        talk("A1?", LOOKED, LOOKED, LOOKED, "Here."),
        talk(*["Help", "I am sorry, but I did not quite understand that."] * 3),
    ],
)
def test_a_draft_rule_is_only_offered_until_asked_for_and_then_catches_its_failure(tmp_path, trace):
    project = shop(tmp_path, trace)
    [name] = project.failures().frame["failure_id"]
    assert f"- id: {name}\n" in project.draft_rules()
    assert (tmp_path / "rules.yaml").read_text() == RULES
    assert project.replay(add_rules=True).frame.select("caught_by", "replay").rows() == [(name, "replayed")]
    assert (tmp_path / "rules.yaml").read_text().startswith(RULES)
    assert project.spec.rules[-1].state == "awaiting_review" and not project.draft_rules()


def test_without_a_rule_or_a_mock_an_error_is_held_back(tmp_path):
    [(replay, reason)] = status(replayed(tmp_path, OUTAGE))
    assert replay == "held_back" and "--add-rules" in reason


def test_there_is_nothing_to_replay_without_traces(tmp_path):
    with pytest.raises(InputError, match="traces import"):
        shop(tmp_path).replay()


@needs_shared
def test_every_hard_airline_failure_gets_a_valid_replay_with_no_real_name(tmp_path):
    project = airline(tmp_path)
    # With a random salt, a stand-in birth date would now and then be a fellow passenger's real one.
    (project.root / "data/private").mkdir(exist_ok=True)
    (project.root / "data/private/salt").write_text("fixed")
    frame = project.replay(add_rules=True).frame
    assert frame.filter(frame["replay"] != "replayed")["failure_id"].to_list() == ["rule-no-recommendations"]
    assert project.lint().filter(level="error").is_empty()
    checked = 0
    for scenario in project.spec.scenarios:
        events = project.sql("from events where conversation_id = ?", [scenario.provenance["conversation"]])
        real = set(re.findall(r'(?:_name|email|dob|address1)\\*": ?\\*"([^"\\]+)', events.write_json()))
        assert not [value for value in real if re.search(rf"\b{re.escape(value)}\b", scenario.model_dump_json())]
        checked += len(real)
    assert checked > 50
