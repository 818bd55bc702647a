"""Passages, planted questions and retrieval rules. The harbour is made up."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runthrough.errors import InputError

FEES = "A visiting boat pays 25 euros for each night that it lies at the pier."
HOURS = "The harbour office opens at nine and closes at five on every working day."
BYLAWS = f"# Bylaws\n\n## Fees\n\n{FEES}\n\n## Office hours\n\n{HOURS}\n"
QUESTION = {"question": "What does a night cost?", "answer": "25 euros", "passage": "kb/bylaws.md#fees"}
SEARCH = {"name": "search", "args": {"query": "string"}, "passages": "query"}


@pytest.fixture
def harbour(make_project):
    def make(*, says="It is 25 euros.", does="pass", questions=(QUESTION,), tools=(SEARCH,), rule=None, **scenario):
        rules = [{"id": "fetch", "text": "Look it up.", "source": {"asked": "x"}} | rule] if rule else []
        return make_project(
            {
                "runthrough.yaml": "name: Test\nknowledge: kb\nagent: scripted:clerk",
                "kb/bylaws.md": BYLAWS,
                "kb/more.jsonl": json.dumps({"id": "fuel", "title": "Fuel", "content": "Diesel is sold at pier two."}),
                "tools.yaml": {"tools": list(tools)},
                "rules.yaml": {"rules": rules},
                "scenarios.yaml": {"scenarios": [{"id": "ask", "opening": "Hello", "questions": questions} | scenario]},
                "agents.py": f"def clerk(turn):\n if turn.text == 'Hello': return 'Hi'\n {does}\n return {says!r}",
            }
        )

    return make


def verdicts(project):
    project.rehearse()
    return dict(project.sql("select rule_id, verdict from scores").iter_rows())


def test_passage_ids_outlast_edits_elsewhere(harbour):
    project = harbour()
    before = project.sql("select passage_id from passages")["passage_id"].to_list()
    assert before == ["kb/bylaws.md#fees", "kb/bylaws.md#office-hours", "fuel#diesel-is-sold-at-pier-two"]
    (project.root / "kb/bylaws.md").write_text("## Dogs\n\nOn a lead.\n\n" + BYLAWS.replace("25", "30"))
    assert project.passages["passage_id"].to_list() == ["kb/bylaws.md#dogs", *before]


def test_splitting_loses_no_word_and_repeats_no_id(harbour):
    project = harbour()

    @given(st.lists(st.sampled_from(["# Fees", "## Fees", "```", "", "Pay now. " * 200, "word", "x" * 2000])))
    def holds(lines):
        (project.root / "kb/bylaws.md").write_text("\n".join(lines))
        own = project.passages.filter(file="kb/bylaws.md")
        assert "".join("".join(own["text"]).split()) == "".join("".join(lines).split())
        assert own["passage_id"].is_unique().all()

    holds()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("kb/more.jsonl", '{"text": "a"}\n{', "more.jsonl:2: this is not valid JSON"),
        ("kb/more.jsonl", '{"id": 1}', "more.jsonl:1: a document needs its text"),
        ("kb/more.csv", "Our export\n\nID;Text\n \nfuel;Petrol", 'the document id "fuel" is also in'),
        ("runthrough.yaml", "name: T\nknowledge: kbb", 'runthrough.yaml:2: no documents at "kbb". Did you mean "kb"'),
    ],
)
def test_bad_knowledge_is_refused_by_file_and_line(harbour, name, text, message):
    project = harbour()
    (project.root / name).write_text(text)
    with pytest.raises(InputError, match=message):
        project.knowledge()


def test_a_footer_under_a_table_is_no_document(harbour):
    project = harbour(questions=[])
    (project.root / "kb/more.csv").write_text("ID;Text\nice;Ice is sold at pier one.\nExported on Monday\n")
    assert set(project.knowledge().never_tested["document_id"]) == {"kb/bylaws.md", "fuel", "ice"}


def test_coverage_counts_passages_and_names_untested_documents(harbour, cli):
    gone = QUESTION | {"question": "Dogs?", "passage": "kb/bylaws.md#dogs"}
    project = harbour(questions=[QUESTION, QUESTION | {"question": "And two?"}, gone])
    done = cli(project, "knowledge")
    assert "3 planted questions touch 1 of 3 passages. Documents never tested: 1 of 2." in done.out
    assert '"kb/bylaws.md#dogs", which is not there' in done.out
    assert project.knowledge().never_tested["document_id"].to_list() == ["fuel"]


@pytest.mark.parametrize(
    ("planted", "says", "verdict"),
    [
        ({}, "That is twenty-five euros.", "kept"),
        ({}, "That is 250 euros.", "broken"),
        ({}, "Thank you.", "broken"),
        ({}, "It is not 25 euros.", "unknown"),
        ({}, "It was 25 euros, and is now 30.", "unknown"),
        ({"answer": "No"}, "I know.", "unknown"),
        ({"answer": "Members of the club stay free"}, "Club members pay nothing.", "unknown"),
        ({"answer": "Members stay free", "says": ["members", "free"]}, "For members it is free.", "kept"),
        ({"answer": "Members stay free", "says": ["members", "free"]}, "It is free.", "broken"),
    ],
)
def test_code_settles_only_the_answers_that_it_is_sure_of(harbour, planted, says, verdict):
    assert verdicts(harbour(says=says, questions=[QUESTION | planted])) == {"question:1": verdict}


def test_an_answer_counts_only_for_its_own_question(harbour):
    questions = [QUESTION, {"question": "And a week?", "answer": "90 euros"}]
    does = "return '90 euros' if 'night' in turn.text else '25 euros'"
    assert verdicts(harbour(does=does, questions=questions)) == {"question:1": "broken", "question:2": "broken"}


def test_a_question_that_was_never_asked_is_not_passed(harbour):
    project = harbour(does="turn.tools['bye']()", tools=[{"name": "bye", "reply": "ok", "ends": True}], script=["Bye"])
    assert project.rehearse().results["outcome"].to_list() == ["ungraded"]


@pytest.mark.parametrize(
    ("retrieval", "query", "verdict"),
    [
        ({"measure": "recall", "at_least": 1}, "night fees", "kept"),
        ({"measure": "recall", "at_least": 1}, "diesel", "broken"),
        ({"measure": "recall", "at_least": 1}, None, "broken"),
        ({"measure": "precision", "at_least": 0.5}, "pier diesel", "kept"),
        ({"measure": "precision", "at_least": 0.6}, "pier diesel", "broken"),
        ({"measure": "mrr", "at_least": 0.5}, "pier diesel", "kept"),
        ({"measure": "mrr", "at_least": 1}, "pier diesel", "broken"),
        ({"measure": "recall", "at_least": 1, "top": 1}, "pier diesel", "broken"),
    ],
)
@pytest.mark.parametrize("site", [{}, {"tool": "search"}])
def test_retrieval_measures(harbour, retrieval, query, verdict, site):
    project = harbour(
        does=f"turn.tools['search']({query!r})" if query else "pass", rule={"retrieval": retrieval} | site
    )
    assert verdicts(project).get("fetch") == (None if site and not query else verdict)


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (f"Found:\n{HOURS}\n{FEES.upper()}", "kept"),
        ({"hits": [{"source": "kb/bylaws.md", "chunk": HOURS}]}, "broken"),
        ([HOURS, FEES[:45]], "unknown"),
        (["kb/bylaws.md"], "unknown"),
        ("Something that is in no document", "unknown"),
    ],
)
def test_an_agents_own_search_is_recognised_by_its_text(harbour, result, verdict):
    rule = {"retrieval": {"at_least": 1}}
    project = harbour(does="turn.tools['own']()", tools=[{"name": "own", "reply": result}], rule=rule)
    assert verdicts(project)["fetch"] == verdict


@pytest.mark.parametrize("questions", [[], [QUESTION | {"passage": []}], [QUESTION | {"passage": "gone#x"}]])
def test_with_nothing_to_grade_on_retrieval_is_unknown(harbour, questions):
    rule = {"retrieval": {"at_least": 0.1}}
    project = harbour(does="turn.tools['search']('fees')", questions=questions, rule=rule, script=["Fees?"])
    assert verdicts(project)["fetch"] == "unknown"


def test_a_changed_answer_or_limit_is_graded_again(harbour):
    project = harbour(
        does="turn.tools['search']('pier diesel')", rule={"retrieval": {"measure": "mrr", "at_least": 0.5}}
    )
    assert set(verdicts(project).values()) == {"kept"}
    for name, old, new in ("scenarios.yaml", "25 euros", "30 euros"), ("rules.yaml", "0.5", "1"):
        (project.root / name).write_text((project.root / name).read_text().replace(old, new))
    assert project.run().refreshed().sql("select distinct verdict from scores").item() == "broken"
