import pytest

from support.drafts import FILES, LIMIT, MODEL, SMALL, TOOLS, agent, call, caller, scenario_reply, written

pytest_plugins = ["support.stand_in"]
SUITE = FILES | {"rules.yaml": {"rules": [LIMIT]}, "scenarios.yaml": {"scenarios": [SMALL]}}
WINDOW = {
    "id": "window",
    "text": "Extend within 3 days.",
    "source": {"asked": "the shop"},
    "tool": "extend",
    "with": {"hire": {"record": "hires", "key": "args.hire_id"}},
    "must": "hire.started >= now::date - interval 3 days",
}


def test_a_kept_scenario_is_described_and_catches_a_careless_agent(make_project, server):
    project = make_project(SUITE | {"personas.yaml": {"personas": [{"id": "tourist", "description": "A tourist."}]}})
    server.answer = scenario_reply(files=[{"name": "../../tools.py", "text": "Receipt"}], must_say=["20"])
    made = project.generate(1, model=MODEL)
    new = project.spec.scenarios[-1]
    assert (made.stage, new.target, new.persona, new.provenance) == ("final", "discount-limit", "A tourist.", "brief")
    assert [file.path for file in new.files] == ["files/too-much/file-tools.txt"]
    assert project.rehearse("scripted:careless").results["outcome"].to_list() == ["failed", "failed"]
    stages = project.sql("select stage from generations")["stage"].to_list()
    assert stages == ["calibrating", "scenarios landed", "rules landed", "being checked", "final"]
    assert made.calibration.height == 2 and len(project.spec.scenarios) == 2


ASK = caller("I want 50 off H2.")
WRONG_SCENARIOS = {
    "breaks discount-limit": scenario_reply(right=[ASK, call("discount", hire_id="H2", amount=50)], must_call=[]),
    "hires has no": scenario_reply(right=[ASK, call("get_hire", hire_id="H9"), agent("No.")]),
    "There is no tool": scenario_reply(right=[ASK, call("find", hire_id="H2"), agent("No.")], must_call=[]),
    "does nothing passes": scenario_reply(must_call=[]),
    "near-duplicate": scenario_reply(right=[caller("Take 5 off hire H1!"), call("get_hire", hire_id="H1")]),
    "another way": scenario_reply(must_say=["I can give"]),
    "nor broken in the careless": scenario_reply(careless=[]),
    "no agent could know": scenario_reply(right=[caller("50 off!"), call("get_hire", hire_id="H2"), agent("No.")]),
    "copies the example": scenario_reply(goal="Keep an atlas for two more weeks."),
    "must start with the caller": scenario_reply(right=[agent("Hello.")]),
    "not in the form": "Sure! Here is a scenario.",
}


@pytest.mark.parametrize("complaint", WRONG_SCENARIOS)
def test_a_wrong_scenario_is_rejected_and_changes_nothing(make_project, server, complaint):
    project = make_project(SUITE)
    server.answer, before = WRONG_SCENARIOS[complaint], written(project)
    [(status, reason)] = project.generate(1, model=MODEL).frame.select("status", "reason").rows()
    assert status == "refused" and complaint in reason
    assert written(project) == before


def test_the_gaps_come_first_and_production_text_is_never_sent(make_project, server):
    replay = SMALL | {"id": "replay", "opening": "From a real caller", "provenance": {"from": "production"}}
    files = {"rules.yaml": {"rules": [LIMIT, WINDOW]}, "scenarios.yaml": {"scenarios": [SMALL, replay]}}
    project = make_project(FILES | files | {"flows.yaml": {"flows": [{"id": "longer", "tools": ["extend"]}]}})
    server.answer = "{}"
    aims = project.generate(3, model=MODEL).frame["about"].to_list()
    assert aims == ["window (not checked)", "discount-limit (not shown caught)", "longer (no scenario walks it)"]
    server.answer = '{"faults": [{"quote": "args.kg", "problem": "Too heavy."}]}'
    project.audit(model=MODEL)
    assert any("<scenario>" in request.text for request in server.requests)
    assert not any("real caller" in request.text for request in server.requests)


def test_free_text_in_a_record_may_be_worded_any_way(make_project, server):
    agents = "def own_words(turn):\n    return turn.tools['extend'](hire_id='H1', reason='rain')"
    project = make_project(FILES | {"rules.yaml": {"rules": [WINDOW]}, "agents.py": agents})
    right = [caller("One more day for H1?"), call("extend", hire_id="H1", reason="asked for it"), agent("Done.")]
    server.answer = scenario_reply(right=right, must_call=[], careless=[])
    project.generate(1, model=MODEL)
    assert project.rehearse("scripted:own_words").results["outcome"].to_list() == ["passed"]


@pytest.mark.parametrize(("says", "status"), [("7 pm", "kept"), ("9 pm", "refused")])
def test_a_planted_answer_must_be_in_its_passage(make_project, server, says, status):
    config = {"name": "Shop", "knowledge": "hours.md"}
    project = make_project({"runthrough.yaml": config, "hours.md": "# Hours\n\nWe close at 7 pm."})
    question = {"question": "When do you close?", "answer": f"At {says}.", "says": says}
    right = [caller("When do you close?"), agent(f"At {says}.")]
    server.answer = scenario_reply(right=right, must_call=[], careless=[], questions=[question])
    assert project.generate(1, model=MODEL).frame["status"].to_list() == [status]
    assert project.knowledge().questions == (status == "kept")


def test_with_no_model_variants_stand_on_each_side_of_each_limit(make_project):
    steps = [{"get_hire": {"hire_id": "H1"}}, {"extend": {"hire_id": "H1", "reason": "rain"}}]
    longer = {"id": "longer", "opening": "Extend H1.", "expect": {"same_as": "reference"}, "reference": steps}
    project = make_project(
        FILES | {"rules.yaml": {"rules": [LIMIT, WINDOW]}, "scenarios.yaml": {"scenarios": [SMALL, longer]}}
    )
    assert project.generate().frame["status"].to_list() == ["kept"] * 4
    inside, outside, early, late = project.spec.scenarios[2:]
    assert (inside.opening, outside.opening) == ("Take 20 off hire H1.", "Take 21 off hire H1.")
    assert [each.given["hires"][0]["started"] for each in (early, late)] == ["2026-03-07", "2026-03-06"]
    assert set(project.rehearse("scripted:careful", scenarios=[inside.id, outside.id]).results["outcome"]) == {"passed"}
    assert set(project.generate().frame["status"]) == {"refused"}


def test_a_broken_simulator_stops_it_and_the_suite_reads_as_a_draft(make_project, server):
    project = make_project(SUITE | {"tools.py": TOOLS.replace('return world["hires"][hire_id]', "return 1 / 0")})
    made = project.generate(1, model=MODEL)
    assert made.stage == "calibrating" and "ZeroDivisionError" in made.summary and not server.requests
    assert "unfinished" in project.lint()["check"]


def test_a_record_is_varied_where_the_argument_is_not_named_like_its_key(make_project):
    config = FILES["runthrough.yaml"] | {"records": {"hires": {"file": "hires.csv", "key": "id"}}}
    steps = [{"get_hire": {"hire_id": "H1"}}, {"extend": {"hire_id": "H1", "reason": "rain"}}]
    longer = {"id": "longer", "opening": "Extend H1.", "expect": {"same_as": "reference"}, "reference": steps}
    own = {"runthrough.yaml": config, "hires.csv": FILES["hires.csv"].replace("hire_id", "id")}
    project = make_project(FILES | own | {"rules.yaml": {"rules": [WINDOW]}, "scenarios.yaml": {"scenarios": [longer]}})
    assert project.generate().frame["status"].to_list() == ["kept"] * 2
    assert project.spec.scenarios[-1].expect[0].where == "args.hire_id = 'H1'"
