import json

import pytest

from support.drafts import FILES, LIMIT_SENTENCE, MODEL, rule_reply, written

pytest_plugins = ["support.stand_in"]


@pytest.fixture
def drafted(make_project, server):
    project = make_project(FILES | {"procedure.md": f"Welcome to the shop.\n\n{LIMIT_SENTENCE}"})
    greeting = json.dumps({"checker": "no_requirement", "check": "A greeting."})
    server.answer = lambda request: greeting if "Welcome" in request.last["content"] else rule_reply()
    project.draft(model=MODEL)
    return project


def statuses(project):
    return project.sql("select status from procedure_coverage")["status"].to_list()


def test_nothing_is_approved_or_waived_until_someone_says_so(drafted, cli):
    rule, waiver = cli(drafted, "review", "--format", "json").rows
    assert (rule["sentence"], rule["why"]) == (LIMIT_SENTENCE, "amount 21 is not <= 20")
    assert statuses(drafted) == ["no_rule", "has_rule"]
    assert cli(drafted, "review", "--approve", rule["id"], "--approve", waiver["id"], "--format", "json").rows == []
    assert (statuses(drafted), drafted.spec.rules[0].state) == (["waived", "has_rule"], "approved")


def test_a_rejection_removes_the_rule_and_tells_the_next_draft(drafted, server):
    drafted.review(reject="discount-limit", reason="It is for each caller.")
    assert drafted.spec.rules == []
    drafted.draft(model=MODEL)
    assert "It is for each caller." in server.requests[-1].text


def test_one_wrong_id_decides_nothing(drafted, cli):
    before = written(drafted)
    code, _, err = cli(drafted, "review", "--approve", "discount-limit", "--reject", "discount-limt")
    assert code == 2 and 'Did you mean "discount-limit"' in err and written(drafted) == before


def test_a_draft_whose_sentence_has_changed_cannot_be_approved(drafted, cli):
    (drafted.root / "procedure.md").write_text("Never discount a hire by more than 10.")
    code, _, err = cli(drafted, "review", "--approve", "discount-limit")
    assert code == 2 and "cannot be approved" in err


def test_an_edited_draft_loses_its_examples_and_must_be_seen_again(drafted):
    widget, file = drafted.review().widget(), drafted.root / "rules.yaml"
    file.write_text(file.read_text().replace("<= 20", "<= 2000"))
    widget.approve.click()
    assert "has changed" in widget.status.value and "has not been tried" in widget.card.value
    assert drafted.spec.rules[0].state == "awaiting_review"


def test_the_buttons_decide(drafted):
    widget = drafted.review().widget()
    assert "args.amount &lt;= 20" in widget.card.value
    widget.approve.click()
    widget.reject.click()
    assert widget.approve.disabled and statuses(drafted) == ["no_rule", "has_rule"]
    assert drafted.spec.rules[0].state == "approved"


def test_the_terminal_asks_about_each(drafted, monkeypatch, capsys):
    answers = iter(["s", "a"])
    monkeypatch.setattr("builtins.input", lambda: next(answers))
    drafted.review().ask()
    assert "Broken by" in capsys.readouterr().out
    assert (statuses(drafted)[0], drafted.spec.rules[0].state) == ("waived", "awaiting_review")
