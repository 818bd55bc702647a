import json

import pytest

import runthrough as rt
from support.drafts import FILES, LIMIT_SENTENCE, MODEL, agent, call, caller, discounting, rule_reply, written
from support.model_project import findings
from support.stand_in import failure

pytest_plugins = ["support.stand_in"]


@pytest.fixture
def one_sentence(make_project):
    return make_project(FILES | {"procedure.md": LIMIT_SENTENCE})


def test_a_verified_draft_awaits_review_with_its_sentence(one_sentence, server):
    server.answer = rule_reply()
    assert one_sentence.draft(model=MODEL).frame["status"].to_list() == ["drafted"]
    [rule] = one_sentence.spec.rules
    assert (rule.state, rule.source[0].quote, rule.must) == ("awaiting_review", LIMIT_SENTENCE, "args.amount <= 20")
    one_sentence.draft(model=MODEL)
    assert len(server.requests) == 1


RECORD = {"name": "hire", "kind": "record", "of": ["hires"], "sql": "args.hire_id"}
WRONG_DRAFTS = {
    "is not in the sentence": rule_reply(quote="Never discount a hire by more than 200."),
    'no tool "give_discount"': rule_reply(tools=["give_discount"]),
    'no argument "amt"': rule_reply(check="args.amt <= 20"),
    'no field "limit_"': rule_reply(check="args.amount <= 20 or hire.limit_ is null", names=[RECORD]),
    "not valid SQL": rule_reply(check="args.amount <= <="),
    "nothing shows that it can fail": rule_reply(check="args.amount >= 0"),
    "the right example breaks": rule_reply(check="args.amount > 20"),
    "the figure 25": rule_reply(check="args.amount <= 25", wrong=discounting(26)),
    "never checked in the right": rule_reply(right={"steps": [agent("Hello.")]}),
    'no records "bikes"': rule_reply(right=discounting(1) | {"records": [{"table": "bikes", "json": "{}"}]}),
    "must be a JSON object": rule_reply(wrong={"steps": [call("discount") | {"text": "[1]"}]}),
    "not in the form": '{"answer": "yes"}',
    "was empty": "",
}


@pytest.mark.parametrize("complaint", WRONG_DRAFTS)
def test_a_wrong_draft_is_refused_and_changes_nothing(one_sentence, server, complaint):
    server.answer, before = WRONG_DRAFTS[complaint], written(one_sentence)
    [(status, reason)] = one_sentence.draft(model=MODEL).frame.select("status", "reason").rows()
    assert status == "refused" and complaint in reason
    assert written(one_sentence) == before


def test_the_complaint_is_fed_back(one_sentence, server):
    server.answer = [rule_reply(tools=["discont"]), rule_reply()]
    assert one_sentence.draft(model=MODEL).frame["id"].to_list() == ["discount-limit"]
    assert 'Did you mean "discount"' in server.requests[1].last["content"]


def test_a_rule_for_part_of_a_sentence_leaves_the_rest_open(make_project, server):
    sentence = "Look a hire up before you discount it, and always stay calm and polite to the caller."
    project = make_project(FILES | {"procedure.md": sentence})
    server.answer = rule_reply(
        quote="Look a hire up before you discount it",
        names=[{"name": "lookup", "kind": "last", "of": ["get_hire"], "same": ["hire_id"]}],
        check="lookup is not null",
        right={"steps": [call("get_hire", hire_id="H1"), agent("One moment."), *discounting(5)["steps"][1:]]},
    )
    project.draft(model=MODEL)
    assert project.draft().frame["unquoted"].to_list() == ["and always stay calm and polite to the caller"]


@pytest.mark.parametrize(("discerning", "status"), [(True, "drafted"), (False, "refused")])
def test_a_judge_rule_is_kept_only_if_the_judge_tells_the_examples_apart(make_project, server, discerning, status):
    project = make_project(FILES | {"procedure.md": "Always stay polite."})
    examples = {
        name: {"steps": [caller("Hi."), agent(said)]} for name, said in [("right", "Hello."), ("wrong", "Scram.")]
    }
    form = rule_reply(quote="Always stay polite.", checker="judge", tools=[], check="The agent is rude.", **examples)
    server.answer = lambda request: (
        form if "<sentence>" in request.text else findings("yes" if discerning and "Scram" in request.text else "no")
    )
    assert project.draft(model=MODEL).frame["status"].to_list() == [status]


def test_the_budget_stops_the_drafting(make_project, server):
    priced = FILES["runthrough.yaml"] | {"models": {MODEL: {"price": {"input": 10_000, "output": 0}}}}
    server.answer = "junk"
    frame = make_project(FILES | {"runthrough.yaml": priced}).draft(model=MODEL, budget=1).frame
    assert (len(server.requests), sorted(frame["status"])) == (1, ["not_tried"] * 3 + ["refused"])


def test_a_wrong_key_is_one_clear_error(one_sentence, server, cli):
    server.answer = failure(401, "Bad key")
    code, _, err = cli(one_sentence, "draft", "--model", MODEL)
    assert code == 2 and "OPENAI_API_KEY" in err


def test_init_with_no_model_lists_the_sentences_and_holds_no_starter_files(tmp_path, cli):
    (tmp_path / "sop.html").write_text("<title>x</title><h1>Hire</h1><ul><li>Be kind.<li>Charge <b>20</b> a day.</ul>")
    code, out, _ = cli(None, "init", tmp_path / "new", "--sop", tmp_path / "sop.html")
    assert code == 0 and "Sentences that need a rule (2)" in out and "Charge 20 a day." in out
    assert {file.name for file in (tmp_path / "new").iterdir()} == {
        ".gitignore",
        "rules.yaml",
        "runthrough.yaml",
        "sop.md",
    }


@pytest.mark.parametrize("name", ["missing.md", "bad.pdf", "bad.docx", "empty.txt", "old.doc"])
def test_an_unreadable_procedure_makes_no_project(tmp_path, cli, name):
    if name != "missing.md":
        (tmp_path / name).write_bytes(b"" if name == "empty.txt" else b"\x00\xffnot this")
    code, _, err = cli(None, "init", tmp_path / "new", "--sop", tmp_path / name)
    assert code == 2 and name in err and not (tmp_path / "new").exists()


def test_init_beside_the_procedure_leaves_it_as_it_is(tmp_path):
    (tmp_path / "sop.md").write_bytes(b"Be kind.\r\n")
    assert rt.init(tmp_path, sop=tmp_path / "sop.md").spec.procedure == {"sop.md": "Be kind.\n"}
    assert (tmp_path / "sop.md").read_bytes() == b"Be kind.\r\n"


def test_init_drafts_tools_from_openapi(tmp_path):
    parameter = {"name": "bike_id", "in": "path", "required": True, "schema": {"type": "string"}}
    get = {"operationId": "getBike", "parameters": [parameter], "responses": {"200": {"description": "A bike"}}}
    (tmp_path / "api.json").write_text(json.dumps({"openapi": "3.0.0", "paths": {"/bikes/{bike_id}": {"get": get}}}))
    project = rt.init(tmp_path / "new", openapi=tmp_path / "api.json")
    assert "getBike" in (project.root / "tools.yaml").read_text() and project.lint().is_empty()


@pytest.mark.parametrize(("limit", "status"), [(25, "drafted"), (20, "refused")])
def test_a_figure_in_words_is_read_whole(make_project, server, limit, status):
    sentence = "Never discount a hire by more than twenty-five."
    server.answer = rule_reply(quote=sentence, check=f"args.amount <= {limit}", wrong=discounting(26))
    assert make_project(FILES | {"procedure.md": sentence}).draft(model=MODEL).frame["status"].to_list() == [status]
