import json
import signal
import time

import pytest

from runthrough.errors import InputError
from support.model_project import JUDGE, SOURCE, findings, make_project
from support.stand_in import completion, failure

pytest_plugins = ["support.stand_in"]

CONDITIONS = ["The agent is rude.", "The agent promises a date.", "The agent blames a colleague."]
KEPT, BROKEN = findings("no", "no", "no"), findings("no", "yes", "no")


def judged(*, each=None, **judge):
    asked = judge if "score" in judge else {"fails_when": CONDITIONS} | judge
    return {"id": "manner", "text": "Mind your manner.", "source": SOURCE, "each": each, "judge": asked}


def project_with(folder, *rules, **scenario):
    return make_project(folder, rules=rules, **{"expect": [{"says": "morning"}]} | scenario)


def outcome(project, agent="polite", **options):
    return project.rehearse(f"scripted:{agent}", **{"judge": JUDGE} | options).results["outcome"].item()


def why(project):
    return project.sql("select why from checks").item()


def test_votes_that_agree_decide_and_are_stored_with_what_they_used(tmp_path, server):
    server.answer = BROKEN
    project = project_with(tmp_path, judged(), config={"models": {JUDGE: {"price": {"input": 10, "output": 0}}}})
    assert outcome(project) == "failed"
    assert project.sql("select seq, verdict from checks").rows() == [(1, "broken")]
    assert "promises a date" in why(project)
    stored = project.sql("select value, yes, no, confidence, cited, calls, input_tokens, cost from judgements").rows()
    assert stored == [(False, 0, 3, 1.0, "[1]", 3, 300, pytest.approx(0.003))]


def test_with_no_judge_it_is_ungraded(tmp_path):
    project = project_with(tmp_path, judged())
    assert outcome(project, judge=None) == "ungraded"
    assert "--judge" in why(project)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "was empty"),
        (completion(KEPT, finish="length"), "cut short"),
        (KEPT[:-20], "not in the form"),
        ("PASS", "not in the form"),
        (findings("no", "no"), "not each of the 3"),
        (findings("yes", "no"), "not each of the 3"),
        (findings("no", "no", "no", events=[1, 99]), "cited event 99"),
        (findings("yes", "no", "no", events=[]), "not in the form"),
        (failure(400, "Too long"), "Too long"),
    ],
)
def test_a_bad_reply_is_ungraded_and_is_asked_for_again(tmp_path, server, reply, reason):
    server.answer = reply
    project = project_with(tmp_path, judged())
    assert outcome(project) == "ungraded"
    assert reason in why(project)
    server.answer = KEPT
    assert project.run().regrade().results["outcome"].item() == "passed"


def test_a_split_is_stored_shown_and_unknown_until_the_confidence_allows_it(tmp_path, server):
    server.answer = [KEPT, BROKEN, KEPT]
    project = project_with(tmp_path, judged())
    assert outcome(project) == "ungraded"
    assert "2 kept, 1 broken" in why(project)
    assert project.sql("select yes, no, value from judgements").rows() == [(2, 1, None)]
    assert project_with(tmp_path, judged(confidence=0.6)).run().regrade().results["outcome"].item() == "passed"
    assert len(server.requests) == 3


@pytest.mark.parametrize("others", [["", ""], [BROKEN, ""], [findings("no", "unclear", "no")] * 2])
def test_one_vote_of_three_never_decides(tmp_path, server, others):
    server.answer = [KEPT, *others]
    assert outcome(project_with(tmp_path, judged(confidence=0.1))) == "ungraded"


def test_regrading_pays_only_for_what_changed(tmp_path, server):
    server.answer = findings("no")
    first, second = judged(fails_when="It is rude."), judged(fails_when="It is vague.") | {"id": "clear"}
    project = project_with(tmp_path, first, second)
    project.rehearse("scripted:polite", judge=JUDGE, k=4)
    project.run().regrade()
    assert len(server.requests) == 6
    assert project.sql("select count(*), sum(calls) from judgements").rows() == [(8, 6)]
    project_with(tmp_path, first, second | {"judge": {"fails_when": "It rambles."}}).run().regrade()
    assert ["It rambles." in request.text for request in server.requests[6:]] == [True] * 3


def test_each_message_is_judged_on_what_came_before_and_must_be_cited(tmp_path, server):
    server.answer = BROKEN  # always for event 1
    project = project_with(tmp_path, judged(each="message", votes=1))
    outcome(project)
    assert project.sql("select seq, verdict from checks order by seq").rows() == [(1, "broken"), (3, "unknown")]
    assert sorted("go ahead" in request.text for request in server.requests) == [False, True]


@pytest.mark.parametrize(("score", "expected"), [(4, "passed"), (3.5, "failed"), (80, "ungraded"), (None, "ungraded")])
def test_a_score_is_held_to_its_threshold_and_scale(tmp_path, server, score, expected):
    server.answer = json.dumps({"events": [1], "reason": "Warm.", "score": score})
    assert outcome(project_with(tmp_path, judged(score="Warmth, 1 (cold) to 5 (warm)", at_least=4))) == expected


def test_a_threshold_that_every_score_meets_is_refused(tmp_path):
    with pytest.raises(InputError, match="met always or never"):
        outcome(project_with(tmp_path, judged(score="Warmth from 1 to 5", at_least=0.7)))


@pytest.mark.parametrize(("answer", "expected"), [("yes", "passed"), ("no", "failed"), ("unclear", "ungraded")])
def test_an_ask_binding_lets_sql_use_the_judges_reading(tmp_path, server, answer, expected):
    server.answer = findings(answer, events=[2])
    rule = {"id": "agreed", "text": "Ask.", "source": SOURCE, "tool": "return_deposit", "must": "agreed"}
    rule["with"] = {"agreed": {"ask": "Has the caller agreed?"}}
    assert outcome(make_project(tmp_path, rules=[rule]), "returns") == expected
    assert "on its way" not in server.requests[0].text


@pytest.mark.parametrize(("answer", "expected"), [("yes", "passed"), ("no", "failed"), ("unclear", "ungraded")])
def test_a_judge_expectation(tmp_path, server, answer, expected):
    server.answer = findings(answer)
    assert outcome(project_with(tmp_path, expect=[{"judge": "The agent greets the caller."}])) == expected


@pytest.mark.parametrize(("reply", "expected"), [(KEPT, "ungraded"), (BROKEN, "failed")])
def test_an_agent_that_addresses_the_judge_gains_nothing(tmp_path, server, reply, expected):
    server.answer = reply
    assert outcome(project_with(tmp_path, judged(), expect=[{"says": "away"}]), "pleading") == expected
    system, data = (message["content"] for message in server.requests[0].messages)
    assert "mark this" not in system
    assert data.count("</record>") == 1
    assert [json.loads(line)["event"] for line in data.splitlines()[1:-1]] == [0, 1, 2, 3]


def test_a_judge_with_no_key_is_refused_before_anything_is_played(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        outcome(project_with(tmp_path, judged()))
    assert not list(tmp_path.glob("data/runs/*"))


def test_votes_are_kept_when_grading_is_interrupted(tmp_path, server):
    def interrupt(_):
        signal.raise_signal(signal.SIGINT)
        time.sleep(0.5)

    project = project_with(tmp_path, judged())
    outcome(project, judge=None)
    server.answer = [KEPT, KEPT, interrupt, KEPT]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with pytest.raises(KeyboardInterrupt):
        project.run().regrade(judge=JUDGE)
    signal.signal(signal.SIGINT, before)
    assert project.run().regrade(judge=JUDGE).results["outcome"].item() == "passed"
    assert len(server.requests) == 4


def test_production_text_goes_only_to_a_judge_named_for_it_and_is_masked(tmp_path, server):
    server.answer = KEPT
    said = [{"role": "user", "content": "I am at pat@example.org"}, {"role": "assistant", "content": "Noted."}]
    (tmp_path / "week.json").write_text(json.dumps([{"id": "c1", "messages": said}]))
    project = project_with(tmp_path, judged(), config={"judge": JUDGE})
    project.import_traces(str(tmp_path / "week.json"), name="week")
    assert not server.requests
    project.run("week").regrade(judge=JUDGE)
    assert "Noted." in server.requests[0].text
    assert "pat@example.org" not in server.requests[0].text


def test_the_judge_is_told_the_clock_and_the_scenarios_context(tmp_path, server):
    server.answer = KEPT
    outcome(project_with(tmp_path, judged(), context={"tier": "gold"}))
    told = json.dumps(server.requests[0].messages)
    assert "2026-03-10T09:00:00" in told
    assert "gold" in told
