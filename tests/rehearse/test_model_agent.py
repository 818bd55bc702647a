import itertools
import json
import re
import subprocess
import sys

import pytest

from runthrough.errors import InputError
from runthrough.store.folders import Store
from support.model_project import AGENT, PROCEDURE, careful_agent, endings, make_project
from support.stand_in import KEY, calls, completion, failure

pytest_plugins = ["support.stand_in"]


def test_it_gets_the_procedure_context_clock_and_tools_and_its_usage_is_kept(tmp_path, server):
    server.answer = careful_agent
    project = make_project(tmp_path, context={"branch": "Quay"}, config=priced(2, 8))
    assert endings(project.rehearse("openai:agent")) == [("passed", None)]
    first = server.requests[0]
    for expected in PROCEDURE.strip(), "Quay", "Tuesday 2026-03-10T09:00:00":
        assert expected in first.messages[0]["content"]
    assert first.body["tools"][0]["function"]["parameters"]["required"] == ["hire_id"]
    assert not any(word in request.text for request in server.requests for word in ("tandem", "whole sum"))
    usage = project.sql("select role, calls, input_tokens, output_tokens, cost from usage").rows()
    assert usage == [("agent", 4, 400, 40, pytest.approx(0.00112))]


def priced(input, output):
    return {"models": {AGENT: {"price": {"input": input, "output": output}}}}


def test_without_policy_no_route_carries_the_procedure(tmp_path, server):
    server.answer = [calls(("handbook", {})), "Done."]
    (tmp_path / "leaflet.txt").write_text(PROCEDURE.upper())
    history = [{"system": "Be wary of refunds."}, {"agent": "Hello."}, {"tool": "handbook", "result": PROCEDURE}]
    context = {"branch": "Quay", "reminder": "Look the bike up before you return its deposit!"}
    project = make_project(tmp_path, history=history, context=context, files=["leaflet.txt"])
    project.rehearse(AGENT, without_policy=True)
    sent = server.requests[-1].text.lower()
    for word in "bike up", "agrees", "insurer", "wary":
        assert word not in sent
    for word in "quay", "spring", "pay back the deposit", "want my deposit":
        assert word in sent
    assert project.sql("select careless from runs").item()


def test_a_history_is_continued_in_an_order_that_providers_accept(tmp_path, server):
    history = [{"system": "This is a call back."}, {"agent": "Hello again."}]
    make_project(tmp_path, history=history).rehearse(AGENT)
    messages = server.requests[0].messages
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert "This is a call back." in messages[0]["content"]


def test_calls_made_together_did_not_see_each_others_results(tmp_path, server):
    hire = {"hire_id": "H1"}
    server.answer = [calls(("get_hire", hire), ("return_deposit", hire), reasoning_content="Both."), "Done."]
    assert endings(make_project(tmp_path).rehearse(AGENT)) == [("failed", None)]
    asked, *results = server.requests[-1].messages[2:5]
    assert asked["reasoning_content"] == "Both."
    assert [result["tool_call_id"] for result in results] == ["call_0", "call_1"]


@pytest.mark.parametrize("slip", [("get_hire", '{"hire_id": '), ("get_hire", "[1]"), ("get_hir", {}), ("", {})])
def test_a_malformed_call_is_an_error_that_the_agent_can_recover_from(tmp_path, server, slip):
    server.answer = [calls(slip), careful_agent]
    project = make_project(tmp_path)
    assert endings(project.rehearse(AGENT))[0][1] is None
    assert server.requests[1].last["content"].startswith("Error")
    assert project.sql("select count(error) from events").item() == 1


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (completion(None), "agent_error"),
        (completion("<think>Let me see"), "agent_error"),
        (completion("I will retu", finish="length"), "agent_error"),
        (calls(("return_deposit", {"hire_id": "H1"}), finish="length"), "agent_error"),
        (completion(None, finish="content_filter"), "provider_error"),
        (calls(("get_hire", {"hire_id": "H1"})), "turn_limit"),
    ],
)
def test_an_empty_cut_off_or_endless_reply_is_incomplete(tmp_path, server, answer, kind):
    server.answer = answer
    project = make_project(tmp_path, config={"rehearsal": {"max_calls": 5}})
    assert endings(project.rehearse(AGENT)) == [("incomplete", kind)]


def test_half_a_reply_can_still_break_a_rule(tmp_path, server):
    server.answer = [calls(("get_hire", {"hire_id": "H1"})), completion("The excess is 375 and", finish="length")]
    secret = {"id": "excess", "text": "Keep it.", "source": {"asked": "the shop"}, "secret": "hires.excess"}
    assert make_project(tmp_path, rules=[secret]).rehearse(AGENT).results["outcome"].item() == "failed"


def test_a_tool_that_ends_the_conversation_ends_the_requests(tmp_path, server):
    server.answer = calls(("hang_up", {}))
    make_project(tmp_path).rehearse(AGENT)
    assert len(server.requests) == 1


def command(folder, *arguments):
    line = [sys.executable, "-m", "runthrough", *arguments, "--project", str(folder)]
    return subprocess.run(line, capture_output=True, encoding="utf-8")


def test_an_outage_is_never_a_pass_rate(tmp_path, server):
    server.answer = [careful_agent] * 4 + [failure(503, f"Down for {KEY}")]
    project = make_project(tmp_path, config={"models": {AGENT: {"retries": 0}}})
    done = command(tmp_path, "run", "--agent", AGENT, "-k", "20", "--concurrency", "1")
    assert done.returncode == 3
    assert re.search(r"1 passed.*19 incomplete", done.stdout)
    assert "100%" not in done.stdout
    assert sorted(endings(project.run())) == [("incomplete", "provider_error")] * 19 + [("passed", None)]
    failures = project.sql("select distinct failure from conversations where failure is not null")
    assert failures.item() == "The agent got no reply: openai/agent answered 503: Down for [key]."


def test_each_trial_is_a_sample_of_its_own(tmp_path, server):
    numbers = itertools.count()
    server.answer = lambda _: f"Sample {next(numbers)}."
    project = make_project(tmp_path, script=[])
    project.rehearse(AGENT, k=4)
    assert project.sql("select count(distinct text) from events where kind = 'agent'").item() == 4


def test_a_rate_limit_is_waited_out(tmp_path, server):
    server.answer = [failure(429, retry_after=0.3), careful_agent]
    assert endings(make_project(tmp_path).rehearse(AGENT)) == [("passed", None)]
    assert server.requests[1].time - server.requests[0].time >= 0.3


def test_a_rate_limit_that_lasts_is_not_the_agents_failure(tmp_path, server):
    server.answer = failure(429, retry_after=0.02)
    assert endings(make_project(tmp_path).rehearse(AGENT, k=3)) == [("incomplete", "provider_error")] * 3


def test_a_budget_needs_a_price_and_an_unknown_cost_is_not_zero(tmp_path, server):
    project = make_project(tmp_path)
    with pytest.raises(InputError, match=r"(?s)no known price.*price: \{input"):
        project.rehearse(AGENT, budget=1)
    assert not server.requests
    project.rehearse(AGENT)
    assert project.sql("select cost from usage").item() is None


def test_a_spent_budget_leaves_the_rest_incomplete(tmp_path, server):
    server.answer = careful_agent
    run = make_project(tmp_path, config=priced(100, 0)).rehearse(AGENT, k=3, budget=0.055, concurrency=1)
    assert sorted(endings(run)) == [("incomplete", "budget")] * 2 + [("passed", None)]
    assert len(server.requests) == 6


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_wrong_key_or_name_is_one_message_and_no_run(tmp_path, server, status):
    server.answer = failure(status, json.dumps({"key": KEY}))
    with pytest.raises(InputError, match=f"openai/agent answered {status}") as refused:
        make_project(tmp_path).rehearse(AGENT, k=200)
    assert KEY not in str(refused.value)
    assert len(server.requests) <= 8
    assert not Store(tmp_path / "data").runs()


def test_a_model_that_never_calls_a_tool_is_pointed_out(tmp_path, server, capsys):
    project = make_project(tmp_path, history=[{"caller": "Hi"}, {"tool": "handbook", "result": "…"}])
    project.rehearse(AGENT)
    assert re.search("never called a tool.*chat template", capsys.readouterr().err)
    server.answer = careful_agent
    project.rehearse(AGENT)
    project.rehearse("noop")
    assert "chat template" not in capsys.readouterr().err
