import pytest

import runthrough as rt
from runthrough.errors import InputError
from runthrough.rehearse.without_rule import WithoutRule
from runthrough.spec.procedure import Document
from support.model_project import AGENT, LOOK_FIRST, PROCEDURE, make_project
from support.stand_in import calls

pytest_plugins = ["support.stand_in"]


def quoting(quote):
    return LOOK_FIRST | {"source": {"file": "procedure.md", "quote": quote}}


def test_no_route_carries_the_rules_sentence_and_the_rest_stays(tmp_path, server):
    server.answer = [calls(("handbook", {})), "Done."]
    (tmp_path / "leaflet.txt").write_text(PROCEDURE.upper())
    history = [{"system": f"Be wary. {PROCEDURE}"}, {"tool": "handbook", "result": PROCEDURE}]
    keys = {"history": history, "context": {"reminder": PROCEDURE}, "files": ["leaflet.txt"]}
    project = make_project(tmp_path, rules=[quoting("only after the caller agrees")], **keys)
    project.rehearse(AGENT, without_rule="look-first")
    assert "agrees" not in server.requests[-1].text.lower()
    system = server.requests[0].messages[0]["content"]
    assert "withheld" not in system.partition("</procedure>")[0]
    for words in "Look the bike up before you return its deposit.", "insurer", "Be wary":
        assert words in system
    assert project.sql("select careless, without_rule from runs").rows() == [(True, "look-first")]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Be brief. Be brief when asked to. Smile.", "Be brief."),
        ("1. Greet them.\n2. **Never** pay over [$1,000.50](limits.md) at\n   once. Smile.\n3. Go.", "pay over"),
        ("| What | Most |\n|---|---|\n| Refund | 200 |\n| Coupon | 15 |", "Refund | 200"),
        ("先に注文を調べる。返金は一度だけ。最後に礼を言う。", "返金は一度だけ"),
    ],
)
def test_just_that_sentence_goes_however_it_is_written(tmp_path, text, quote):
    project = make_project(tmp_path, rules=[quoting(quote)])
    (tmp_path / "procedure.md").write_text(text, encoding="utf-8")
    assert_only_its_sentences_go(project.spec, project.spec.rules[0])


def test_each_of_freights_rules_can_be_left_out(tmp_path):
    spec = rt.init(tmp_path / "freight", example="freight").spec
    for rule in (rule for rule in spec.rules if rule.source[0].file):
        assert_only_its_sentences_go(spec, rule)


def assert_only_its_sentences_go(spec, rule):
    before, after = Document(spec.procedure["procedure.md"]), Document(WithoutRule(spec, rule.id).procedure[0])
    gone = {index for source in rule.source if source.file for index in before.find(source.quote)}
    assert gone
    left = [each.text for each in after.sentences if any(map(str.isalnum, each.text))]
    assert left == [each.text for index, each in enumerate(before.sentences) if index not in gone]


@pytest.mark.parametrize(
    ("agent", "rule", "message"),
    [(AGENT, "look-frist", "Did you mean"), (AGENT, "look-first", "quotes no sentence"), ("noop", "x", "not a model")],
)
def test_what_cannot_be_left_out_is_refused(tmp_path, server, agent, rule, message):
    with pytest.raises(InputError, match=message):
        make_project(tmp_path).rehearse(agent, without_rule=rule)
