import json

import polars as pl
import pytest

import runthrough as rt
from runthrough.shape import edits
from runthrough.spec.flows import read_flows, read_personas
from runthrough.spec.tools import declared_tools
from support.changing import SHOP, calls, files_of

TIGHTER = edits.ChangeRule(id="limit", asked="Make the limit 100.", must="args.amount <= 100")
SHIPPING = {"file": "procedure.md", "quote": "Shipping takes 5 days."}


@pytest.fixture
def shop(make_project):
    return make_project(SHOP)


def truth(**fields):
    return {"kind": "set_truth", "scenario": "shipping", "field": "check", "number": 1, "source": SHIPPING} | fields


def test_a_preview_shows_the_diff_flips_and_lint_and_changes_nothing(shop):
    shop.rehearse(name="first")
    calls(shop)
    everything = {file: file.read_bytes() for file in shop.root.rglob("*") if file.is_file()}
    preview = shop.preview([TIGHTER, edits.ChangeRecord(records="orders", key="A1", values={"refunded": 40})])
    assert "+    must: args.amount <= 100" in preview.diff and "+A1,kettle,40,40,P1" in preview.diff
    assert preview.flips.select("scenario_id", "rule_id", "before", "after").rows() == [
        ("desk", "limit", "kept", "broken")
    ]
    assert (preview.failed_before, preview.failed_after, preview.broke["subject"].to_list()) == (0, 1, ["kettle"])
    assert "<pre" in preview._repr_html_() and "&lt;= 100" in preview._repr_html_()
    assert {file: file.read_bytes() for file in shop.root.rglob("*") if file.is_file()} == everything


def test_a_rule_takes_the_users_words_as_its_source_and_comments_stay(shop):
    shop.apply([TIGHTER, edits.AddRule(id="short", asked="Keep it short.", each="message", must="length(text) < 500")])
    limit, _, short = shop.spec.rules
    assert [each.asked for each in (*limit.source, *short.source)] == ["Make the limit 100.", "Keep it short."]
    assert "# Agreed with finance." in (shop.root / "rules.yaml").read_text()
    shop.apply(edits.RemoveRule(id="limit"))
    assert [rule.id for rule in shop.spec.rules] == ["not-blocked", "short"]


def test_a_new_severity_keeps_the_quote(shop):
    shop.apply(edits.ChangeRule(id="limit", asked="That one is critical.", severity="critical"))
    assert [each.file or each.asked for each in shop.spec.rules[0].source] == ["procedure.md", "That one is critical."]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"kind": "rewrite_everything"}, "edit 2 is not valid"),
        ({"kind": "remove_rule", "id": "limt"}, 'Did you mean "limit"'),
        ({"kind": "add_rule", "id": "x", "asked": "x", "tool": "refnd", "must": "true"}, 'no tool "refnd"'),
        ({"kind": "add_rule", "id": "x", "asked": "x", "tool": "refund", "must": "1 <"}, "rules.yaml"),
        ({"kind": "add_rule", "id": "x", "asked": "x", "python": "os:getcwd"}, "python"),
        ({"kind": "add_rule", "id": "limit", "asked": "x"}, "already a rule"),
        (truth(value={"says": "7 days"}), "does not give the figure 7"),
        (truth(value={"says": "week"}, source=SHIPPING | {"quote": "It takes a week."}), "is not in procedure.md"),
        (truth(value={"says": "Shop"}, source={"file": "runthrough.yaml", "quote": "Shop"}), "no document"),
        (truth(value={"says": "week"}, source={"asked": "The agent said so."}), "not valid"),
        (truth(value={"says": "week"}, source={"records": "orders", "key": "A9"}), 'no record "A9"'),
        (truth(value={"says": "5"}, number=2), "no number 2"),
        *((truth(field=field, value="x"), "not valid") for field in ("persona", "opening", "given")),
        ({"kind": "change_record", "records": "orders", "key": "A1", "values": {"payd": 1}}, 'Did you mean "paid"'),
        ({"kind": "change_record", "records": "orders", "key": "A1", "values": {"paid": "a lot"}}, "read back"),
        ({"kind": "change_record", "records": "orders", "key": "A1", "values": {"item": "=1+1"}}, "spreadsheet"),
        ({"kind": "change_record", "records": "orders", "key": "A7", "values": {"paid": 1}}, "no record"),
        ({"kind": "change_fact", "old": "4 months", "new": "x"}, "in no knowledge document"),
        ({"kind": "change_fact", "file": "../rules.yaml", "new": "x"}, "no knowledge document"),
        ({"kind": "change_mock", "tool": "takings", "status": 500}, "function in tools.py"),
        ({"kind": "change_mock", "tool": "get_order", "returns": ["itme"]}, 'Did you mean "item"'),
        ({"kind": "change_flow", "id": "refund", "weight": 1}, 'Did you mean "refunds"'),
        ({"kind": "add_scenario", "scenario": {"id": "x"}}, '"opening" is missing'),
    ],
)
def test_one_bad_edit_leaves_every_file_as_it_was(shop, edit, message):
    before, both = files_of(shop), [edits.RemovePersona(id="hurried"), edit]
    with pytest.raises(rt.InputError, match=message):
        shop.apply(both)
    assert not shop.preview(both).valid
    assert files_of(shop) == before and shop.edits.is_empty()


def test_ground_truth_cites_its_source(shop):
    record = {"records": "orders", "key": "A3", "field": "paid"}
    shop.apply([truth(value={"says": "takes 5 days"}), truth(value={"says": "90"}, number=None, source=record)])
    first, second = next(each for each in shop.spec.scenarios if each.id == "shipping").expect
    assert (first.says, first.source[0].quote) == ("takes 5 days", SHIPPING["quote"])
    assert second.source[0].scenario == "orders A3 has paid 90"


def test_a_new_answer_is_not_settled_by_the_old_ones_words(shop):
    question = {"question": "How long?", "answer": "3 days", "says": ["3"]}
    shop.apply(
        [
            edits.AddScenario(scenario={"id": "asks", "opening": "hours", "questions": question}),
            truth(scenario="asks", field="answer", value="5 days"),
            truth(scenario="asks", field="evidence", value="articles/shipping.md"),
        ]
    )
    [planted] = shop.spec.scenarios[-1].questions
    assert (planted.answer, planted.says, planted.passage) == ("5 days", [], ["articles/shipping.md"])


ROWS = [{"id": "007", "paid": 1.5, "day": "2026-01-25"}, {"id": "008", "paid": 2.5, "day": "2026-02-03"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,paid,day\n007,1.5,2026-01-25\n008,2.5,2026-02-03"),
        ("a.csv", "\ufeffExport\r\n\r\nID;Paid;Day\r\n007;1,5;25.01.2026\r\n\r\n008;2,5;03.02.2026\r\n"),
        ("a.tsv", "id\tpaid\tday\n007\t1.5\t01/25/2026\n008\t2.5\t02/03/2026\n"),
        ("a.jsonl", "\n\n".join(map(json.dumps, ROWS))),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"count": 2, "rows": ROWS})),
        ("a.json", json.dumps({"things": {row["id"]: row for row in ROWS}})),
        ("a.parquet", None),
    ],
)
def test_records_are_edited_in_the_format_that_they_have(make_project, name, content):
    project = make_project({"runthrough.yaml": {"name": "T", "records": {"things": {"file": name, "key": "id"}}}})
    file = project.root / name
    file.write_bytes(content.encode()) if content else pl.DataFrame(ROWS).write_parquet(file)
    new = {"paid": 3.25, "day": "2026-04-05"}
    project.apply(
        [
            edits.AddRecord(records="things", key="009", values=new),
            edits.ChangeRecord(records="things", key="007", values={"paid": 9.75}),
            edits.RemoveRecord(records="things", key="008"),
        ]
    )
    assert project.spec.seeds["things"] == {"007": ROWS[0] | {"paid": 9.75}, "009": {"id": "009"} | new}


def test_a_table_with_no_file_gets_one(make_project):
    project = make_project({"runthrough.yaml": "name: T\nrecords:\n  notes: {key: id}\n"})
    project.apply(edits.AddRecord(records="notes", key="N1", values={"text": "hello"}))
    assert project.spec.seeds == {"notes": {"N1": {"id": "N1", "text": "hello"}}}


def test_a_fact_is_changed_inside_a_collection(make_project):
    row = json.dumps({"id": "fee", "text": 'The "café" fee is 5 euros.'})
    project = make_project({"runthrough.yaml": "name: T\nknowledge: kb.jsonl", "kb.jsonl": row})
    project.apply(edits.ChangeFact(old='"café" fee is 5', new='"bar" fee\nis 6'))
    assert json.loads((project.root / "kb.jsonl").read_text())["text"] == 'The "bar" fee\nis 6 euros.'


def test_a_mock_fails_with_a_status_and_recovers(shop):
    def result():
        return shop.rehearse(scenarios="hours").events.filter(kind="tool_call").select("result", "error").row(0)

    shop.apply(edits.ChangeMock(tool="opening_hours", status=503, error="Down."))
    assert result() == (None, "Down.")
    shop.apply(edits.ChangeMock(tool="opening_hours", status=200, returns={"opens": 8}))
    assert json.loads(result()[0]) == {"opens": 8}


@pytest.mark.parametrize("tool", ["refund", "ping"])
def test_a_tool_goes_live_and_gets_its_mock_back(shop, tool):
    before = (shop.root / "tools.py").read_bytes(), [each.model_dump() for each in declared_tools(shop.spec)]
    assert shop.preview(edits.SetMode(tool=tool, mode="live")).made_live == [tool]
    shop.apply(edits.SetMode(tool=tool, mode="live"))
    shop.apply(edits.SetMode(tool=tool, mode="mock"))
    assert ((shop.root / "tools.py").read_bytes(), [each.model_dump() for each in declared_tools(shop.spec)]) == before


def test_code_with_real_effects_is_not_passed_off_as_a_mock(make_project):
    project = make_project({"tools.py": "import runthrough as rt\n@rt.tool(live=True)\ndef pay(): ..."})
    with pytest.raises(rt.InputError, match="real effects"):
        project.apply(edits.SetMode(tool="pay", mode="mock"))


def test_flows_personas_and_scenarios(shop):
    (shop.root / "suites.yaml").write_text("suites:\n  - name: smoke\n    scenarios: [ping, hours]\n")
    shop.apply(
        [
            edits.ChangeFlow(id="questions", weight=0.5),
            edits.AddFlow(id="search", tools=["find_orders"]),
            edits.RemoveFlow(id="refunds"),
            edits.AddPersona(id="calm"),
            edits.ChangePersona(id="hurried", weight=2),
            edits.RetireScenario(id="ping"),
        ]
    )
    assert [(flow.id, flow.weight) for flow in read_flows(shop.spec)] == [("questions", 0.5), ("search", 1)]
    assert [(each.id, each.weight) for each in read_personas(shop.spec)] == [("hurried", 2), ("calm", 1)]
    assert [member.id for member in shop.spec.suites[0].scenarios] == ["hours"]
    assert "id: ping" in (shop.root / "history/scenarios.yaml").read_text()
    assert "ping" not in [each.id for each in shop.spec.scenarios]


def test_a_published_scenario_is_not_retired(shop):
    for state in "validating", "awaiting_review", "published":
        shop.move("kettle", state, by="Tester")
    with pytest.raises(rt.InputError, match="kettle@1 is published"):
        shop.apply(edits.RetireScenario(id="kettle"))
