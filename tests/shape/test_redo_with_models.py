"""What redoing costs and when it asks, on a stand-in model server."""

import pytest

import runthrough as rt
from runthrough.shape import edits
from support.changing import rewrite
from support.model_project import AGENT, JUDGE, by_model, careful_agent, findings, make_project

pytest_plugins = ["support.stand_in"]

PRICED = {"models": {AGENT: {"price": {"input": 1000, "output": 1000}}}}
POLITE = edits.AddRule(id="polite", asked="Be polite.", each="conversation", judge={"fails_when": ["It is rude."]})


@pytest.fixture(autouse=True)
def models(server):
    server.answer = by_model(agent=careful_agent, judge=lambda request: findings("no"))


def test_a_procedure_is_played_again_only_by_an_agent_that_is_given_it(tmp_path, server, cli):
    project = make_project(tmp_path, config=PRICED)
    project.rehearse(AGENT, name="told")
    project.rehearse(AGENT, name="untold", without_policy=True)
    rewrite(project, "procedure.md", "Never mention", "Do not mention")
    server.requests.clear()
    rows = project.status().select("run_id", "action", "cost").rows()
    assert rows == [("told", "replay", pytest.approx(0.44)), ("untold", "regrade", 0)]
    code, _, err = cli(project, "redo")
    assert code == 2 and "about $0.44" in err and "--yes" in err and not server.requests
    asked = []
    project.redo(yes=lambda question: asked.append(question) or True)
    assert len(asked) == 1 and len(server.requests) == 4 and project.status().is_empty()


def test_a_model_sees_every_schema_and_an_unknown_price_is_not_zero(tmp_path):
    project = make_project(tmp_path)
    project.rehearse(AGENT)
    rewrite(project, "tools.py", "Read the handbook.", "Read the rules.")
    assert project.status().select("action", "why", "cost").rows() == [
        ("replay", "the schema of handbook has changed", None)
    ]
    with pytest.raises(rt.InputError, match="an unknown amount"):
        project.redo()


def test_a_judge_is_paid_only_for_what_is_new_and_only_with_leave(tmp_path, server):
    project = make_project(tmp_path, config={"judge": JUDGE})
    run = project.rehearse("scripted:returns")
    project.apply(POLITE)
    run.coverage()  # which grades again, unpaid
    assert project.status().select("action", "cost", "pays").rows() == [("regrade", None, True)]
    with pytest.raises(rt.InputError, match="--yes"):
        project.redo()
    assert not server.requests
    project.redo(yes=True)
    assert run.scores.filter(rule_id="polite")["verdict"].to_list() == ["kept"] and project.status().is_empty()
    server.requests.clear()
    project.apply(edits.RemoveRule(id="look-first"))
    assert project.redo()["cost"].to_list() == [0] and not server.requests
    assert run.results["outcome"].to_list() == ["passed"]


def test_a_missing_key_leaves_the_run_as_it_was(tmp_path, server, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "made-up")
    project = make_project(tmp_path, config={"models": {AGENT: {"api_base": server.url, "api_key_env": "SHOP_KEY"}}})
    before = project.rehearse(AGENT).results
    project.apply(edits.ChangeRecord(records="hires", key="H1", values={"held": 60}))
    monkeypatch.delenv("SHOP_KEY")
    assert project.status()["action"].to_list() == ["replay"]
    with pytest.raises(rt.InputError, match="is not set"):
        project.redo(yes=True)
    assert project.run().results.equals(before)
