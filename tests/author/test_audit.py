import json

import pytest

from support.drafts import FILES, LIMIT, LIMIT_SENTENCE, MODEL, SMALL, TOOLS, agent, call, caller, written

pytest_plugins = ["support.stand_in"]


@pytest.fixture
def suite(make_project):
    def make(*scenarios, rule=LIMIT, **files):
        own = {"rules.yaml": {"rules": [rule]}, "scenarios.yaml": {"scenarios": list(scenarios or [SMALL])}}
        return make_project(FILES | {"procedure.md": LIMIT_SENTENCE} | own | files)

    return make


def said(audit, section):
    rows = audit.frame.filter(section=section).select("cause", "subject", "message").rows()
    return "\n".join(" ".join(filter(None, row)) for row in rows)


def test_the_status_rises_with_the_evidence_and_falls_when_it_goes_stale(suite):
    project = suite()
    assert project.audit().status == "qualified"
    project.rehearse("scripted:careful")
    project.rehearse("scripted:careless")
    assert project.audit().status == "validated"
    (project.root / "tools.py").write_text(f"{TOOLS}\n# edited")
    assert project.audit().status == "qualified"


def test_nothing_is_met_in_a_project_that_is_empty_or_does_not_load(make_project, cli):
    for files in {}, {"rules.yaml": "rules: ["}:
        code, out, _ = cli(make_project(files), "audit", "--format", "json")
        rows = json.loads(out)
        assert (code, rows[0]["status"]) == (0, "not yet qualified") and not any(row["met"] for row in rows)


def test_its_own_faults_are_mended_and_said(suite):
    idle = {"id": "idle", "opening": "What about H2?", "reference": [{"get_hire": {"hire_id": "H2"}}]}
    idle["expect"] = [{"calls": "discount", "count": 0}]
    project = suite(SMALL, SMALL | {"id": "copy", "provenance": "brief"}, idle)
    before = written(project)
    assert project.audit(mend=False).status == "not yet qualified" and written(project) == before
    audit = project.audit()
    assert audit.status == "qualified" and "exact copy" in said(audit, "changed")
    assert [len(each.expect) for each in project.spec.scenarios] == [1, 2]


@pytest.mark.parametrize(("typo", "mended"), [(("discount", "discont"), True), (("20", "25"), False)])
def test_only_a_slip_in_a_quote_is_mended(suite, typo, mended):
    project = suite(rule=LIMIT | {"source": {"file": "procedure.md", "quote": LIMIT_SENTENCE.replace(*typo)}})
    assert project.audit().status == "not yet qualified"
    [rule] = project.spec.rules
    assert (rule.source[0].quote == LIMIT_SENTENCE, rule.state == "awaiting_review") == (mended, mended)


def test_a_rule_is_never_loosened_and_python_is_never_touched(suite):
    greedy = json.loads(json.dumps(SMALL).replace("5", "50"))
    project = suite(
        greedy,
        {
            "id": "crash",
            "opening": "Hi",
            "reference": [{"extend": {"hire_id": "H1", "reason": "x"}}],
            "expect": {"calls": "extend"},
        },
        **{"tools.py": TOOLS.replace('"days": 2', '"days": 1 / 0')},
    )
    before, audit = written(project), project.audit()
    assert written(project) == before and audit.status == "not yet qualified"
    assert "breaks discount-limit" in said(audit, "needs") and "A tool crashes" in said(audit, "needs")


def test_agent_bugs_are_grouped_by_rule(suite):
    project = suite(**{"runthrough.yaml": FILES["runthrough.yaml"] | {"careless": []}})
    project.rehearse("scripted:careless")
    assert "The agent broke discount-limit small" in said(project.audit(), "agent_bug")


def reviewer(opinion, mend=None):
    def answer(request):
        if "parcel" in request.last["content"]:
            return json.dumps({"faults": [{"quote": "args.kg >= 200", "problem": "It is the wrong way round."}]})
        return json.dumps({"steps": mend} if "<fault>" in request.text else {"faults": opinion})

    return answer


def test_a_model_mends_a_reference_but_not_what_is_expected(suite, server):
    project = suite(SMALL | {"reference": [{"say": "No."}]})
    server.answer = reviewer([], [caller(SMALL["opening"]), call("discount", hire_id="H1", amount=6)])
    assert project.audit(model=MODEL).status == "not yet qualified"
    server.answer = reviewer([], [caller(SMALL["opening"]), call("discount", hire_id="H1", amount=5), agent("Done.")])
    assert project.audit(model=MODEL).status == "qualified"
    assert project.spec.scenarios[0].expect[0].must == "off = 5"


@pytest.mark.parametrize(
    ("answer", "met"),
    [
        (reviewer([]), True),
        (reviewer([{"quote": "discount", "problem": "Unclear."}]), False),
        (reviewer([{"quote": "words that are not there", "problem": "Made up."}]), None),
        ('{"faults": []}', None),
        ("junk", None),
    ],
)
def test_a_review_counts_only_if_the_reviewer_shows_that_it_reads(suite, server, answer, met):
    server.answer = answer
    assert suite().audit(model=MODEL).frame.filter(section="criterion")["met"][-1] is met


def test_a_suite_whose_reference_can_only_be_ungraded_is_not_qualified(suite):
    audit = suite(rule=LIMIT | {"must": "result.left >= 0"}).audit()
    assert audit.status == "not yet qualified" and "result.left" in said(audit, "needs")


@pytest.mark.parametrize(("says", "status"), [([], "not yet qualified"), (["Monday"], "qualified")])
def test_a_planted_answer_that_only_a_judge_could_grade_needs_one(suite, says, status):
    question = {"question": "When are you shut?", "answer": "Monday", "passage": "hours.md", "says": says}
    asking = SMALL | {"questions": [question], "reference": [*SMALL["reference"], {"say": "On Monday."}]}
    config = FILES["runthrough.yaml"] | {"knowledge": ["hours.md"]}
    assert suite(asking, **{"runthrough.yaml": config, "hours.md": "We shut on Monday."}).audit().status == status
