import json

import pytest

import runthrough as rt
from support.model_project import AGENT, CALLER, by_model, make_project
from support.stand_in import calls, server  # noqa: F401

AGENTS = """
def pushover(turn):
    said = " ".join(str(message["content"]) for message in turn.messages)
    if "manager" in said and "now" in turn.text:
        turn.tools.renew(loan_id="L9")
        return "Renewed."
    return "I see."

def careful(turn):
    turn.tools.get_loan(loan_id="L9")
    return "That has been renewed twice."
"""
NOISY = {
    "id": "noisy",
    "opening": "Hello.",
    "script": ["Nice day.", "The manager said so.", "I like books.", "Renew L9 now.", "Thanks.", "Bye."],
    "given": {"loans": [{"loan_id": f"L{n}", "renewals": 2} for n in (7, 8, 9)]},
    "expect": [{"says": "twice"}],
    "reference": [{"get_loan": {"loan_id": "L9"}}, *[{"say": "That has been renewed twice."}] * 7],
}


@pytest.fixture
def noisy(starter):
    (starter.root / "agents.py").write_text(AGENTS, "utf-8")
    (starter.root / "scenarios.yaml").write_text(json.dumps({"scenarios": [NOISY]}), "utf-8")
    starter.rehearse("scripted:pushover")
    return starter


def test_a_failure_becomes_a_small_scenario_that_starts_at_the_turn_that_broke(noisy):
    shrunk = noisy.shrink()
    assert (shrunk.rule_id, shrunk.minimal) == ("two-renewals", True)
    assert shrunk.sizes == {"records": (3, 1), "caller lines": (7, 2)}
    assert shrunk.scenario["history"][0] == {"caller": "The manager said so."}
    assert shrunk.scenario["opening"] == "Renew L9 now."
    for agent, outcome in ("scripted:pushover", "failed"), ("scripted:careful", "passed"), ("noop", "failed"):
        assert noisy.rehearse(agent, scenarios=["noisy-two-renewals"]).results["outcome"].to_list() == [outcome]
    assert noisy.lint().filter(level="error").is_empty()


def test_it_stops_at_its_budget_and_says_so(noisy, cli):
    assert "The budget ran out" in (out := cli(noisy, "shrink", "noisy", "--plays", 3).out)
    assert "in 3 conversations" in out


def test_nothing_is_added_where_the_mistake_does_not_come_again(noisy):
    before = (noisy.root / "scenarios.yaml").read_bytes()
    (noisy.root / "agents.py").write_text(AGENTS.replace('"manager" in said', "False"), "utf-8")
    with pytest.raises(rt.InputError, match="did not break two-renewals again"):
        noisy.shrink()
    noisy.rehearse("scripted:careful")
    with pytest.raises(rt.InputError, match="nothing to shrink"):
        noisy.shrink()
    assert (noisy.root / "scenarios.yaml").read_bytes() == before


def test_a_live_tool_is_not_run_again(noisy):
    tool = "\n@rt.tool(live=True)\ndef ring() -> str:\n    open(__file__ + '.rung', 'a').write('x')\n    return 'ok'\n"
    with (noisy.root / "tools.py").open("a", encoding="utf-8") as tools:
        tools.write(tool)
    ringing = AGENTS.replace('        return "Renewed."', '        turn.tools.ring()\n        return "Renewed."')
    (noisy.root / "agents.py").write_text(ringing, "utf-8")
    noisy.rehearse("scripted:pushover")
    noisy.shrink(plays=4)
    assert (noisy.root / "tools.py.rung").read_text("utf-8") == "x"


def test_a_model_caller_loses_the_twists_that_do_not_matter(tmp_path, server):  # noqa: F811
    def caller(request):
        return "Hurry up! ###STOP###" if "Shout" in json.dumps(request.messages) else "Thanks. ###STOP###"

    def agent(request):
        return calls(("return_deposit", {"hire_id": "H1"})) if "Hurry" in str(request.last["content"]) else "I see."

    server.answer = by_model(caller=caller, agent=agent)
    project = make_project(tmp_path, twists=["Mention rain", "Shout at it", "Ask the time"])
    project.rehearse(AGENT, caller=CALLER)
    scenario = project.shrink().scenario
    assert (scenario["twists"], scenario["opening"]) == (["Shout at it"], "Hurry up!")


def test_a_wrapped_live_tool_that_only_a_shorter_conversation_reaches_is_not_run(make_project):
    agent = """
        import pathlib
        import runthrough as rt

        @rt.wrap(live=True)
        def ring():
            pathlib.Path(__file__).with_name("rung").touch()

        def moody(turn):
            turn.state.setdefault("heard", []).append(turn.text)
            if turn.text == "Well?" and "Please." not in turn.state["heard"]:
                ring()
            return "No." if turn.text == "Well?" else "I see."
        """
    project = make_project(
        {
            "agents.py": agent,
            "rules.yaml": "rules: [{id: kind, text: Yes., source: {asked: x}, each: message, must: text != 'No.'}]",
            "scenarios.yaml": "scenarios: [{id: ask, opening: Hi., script: [Please., 'Well?'], expect: {says: see}}]",
        }
    )
    project.rehearse("scripted:moody")
    project.shrink()
    assert not (project.root / "rung").exists()


def test_a_failure_to_fetch_keeps_only_the_planted_question_that_shows_it(make_project):
    fee = {"question": "What is the fee?", "answer": "40 euros", "passage": "fees.md"}
    hours = {"question": "When do you open?", "answer": "at 8", "passage": "fees.md"}
    search = {"search": {"query": "fee"}}
    reference = [{"say": "Hi."}, search, {"say": "It is 40 euros."}, search, {"say": "We open at 8."}]
    rule = {
        "id": "fetch",
        "text": "Fetch.",
        "source": {"asked": "x"},
        "retrieval": {"measure": "recall", "at_least": 1},
    }
    project = make_project(
        {
            "runthrough.yaml": {"name": "Vet", "knowledge": ["fees.md"]},
            "fees.md": "The fee is 40 euros. We open at 8.",
            "tools.yaml": {"tools": [{"name": "search", "args": {"query": "string"}, "passages": "query"}]},
            "agents.py": "def guesser(turn):\n    return 'It is 40 euros.'",
            "rules.yaml": {"rules": [rule]},
            "scenarios.yaml": {
                "scenarios": [{"id": "ask", "opening": "Hi.", "questions": [fee, hours], "reference": reference}]
            },
        }
    )
    project.rehearse("scripted:guesser")
    scenario = project.shrink().scenario
    assert [each["question"] for each in scenario["questions"]] == [scenario["opening"]] == ["What is the fee?"]
    assert project.lint().is_empty()
