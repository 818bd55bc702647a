import pytest

from runthrough.store.draft_tables import GENERATIONS, log
from support.model_project import JUDGE, findings

pytest_plugins = ["support.stand_in"]


def append(desk, name, text):
    desk.write(name, (desk.root / name).read_text(encoding="utf-8") + text)


def open_items(desk, run, **options):
    return desk.page(run, **options).section("Open items")


def test_a_checked_and_caught_suite_has_no_open_item(desk):
    desk.rules({})
    page = desk.page(desk.rehearse(), probe=desk.rehearse("scripted:naive"))

    assert "No item is open." in page.section("Summary")


def test_a_scenario_that_noop_passes(desk):
    desk.scenarios({}, {"expect": [], "name": "Too easy"})

    assert "1 scenario is passed by an agent that does nothing Too easy Next:" in open_items(desk, desk.rehearse())


def test_no_probe_and_noop_as_the_probe(desk):
    run = desk.rehearse()

    assert "No careless agent was tried" in open_items(desk, run)
    assert "The only probe was noop" in open_items(desk, run, probe=desk.rehearse("noop"))


def test_no_rules(desk):
    desk.rules()
    page = desk.page(desk.rehearse())

    assert "no rule that could fail it was checked" in page.section("Summary")
    assert "There is no rule that could fail a conversation" in page.section("Open items")


def test_a_run_of_some_scenarios(desk):
    desk.scenarios({}, {"name": "Left out"})
    page = desk.page(desk.rehearse(scenarios=["s1"]))

    assert "with 1 more not played" in page.section("Summary")
    assert "was not played Left out" in page.section("Open items")


def test_drafts_wrong_quotes_and_a_critical_rule_never_checked(desk):
    source = {"file": "procedure.md", "quote": "Refund at most 300"}
    desk.rules({"state": "awaiting_review", "source": source, "tool": "hand_over", "must": "caller_said <> ''"})
    page = desk.page(desk.rehearse())

    for words in "draft awaiting review", "1 quote is not in the document", "1 critical rule was never checked":
        assert words in page.section("Open items")
    assert "This quote is not in the document." in page.rule("limit")


def test_a_rule_that_no_model_judged_is_ungraded(desk):
    desk.rules({"must": None, "judge": {"fails_when": ["The refund is unkind."]}})
    page = desk.page(desk.rehearse())

    assert "1 of 1 conversations is ungraded" in page.section("Open items")
    assert "1 critical rule could not always be decided" in page.section("Open items")
    assert "needs a model to judge it" in page.rule("limit") and "Kept" not in page.rule("limit")


def test_a_rule_that_a_model_judged_names_the_model(desk, server):
    server.answer = findings("no")
    desk.rules({"must": None, "judge": {"fails_when": ["The refund is unkind."]}}, {"id": "counted"})
    page = desk.page(desk.rehearse(judge=JUDGE))

    assert "Kept" in page.rule("limit") and f"Judged by a model, {JUDGE}" in page.rule("limit")
    assert "a model" not in page.rule("counted")


def test_a_generation_that_was_stopped(desk):
    run = desk.rehearse()
    for stage, is_open in ("scenarios landed", True), ("final", False):
        log(desk.project.store, GENERATIONS, [{"stage": stage, "kept": 1}])
        assert ("still being generated" in open_items(desk, run)) == is_open


def test_a_live_tool(desk):
    tools = (desk.root / "tools.py").read_text(encoding="utf-8")
    desk.write("tools.py", tools.replace("@rt.tool\ndef refund", "@rt.tool(live=True)\ndef refund"))

    assert "1 live tool was used, outside the simulation refund" in open_items(desk, desk.rehearse())


@pytest.mark.parametrize(
    ("file", "added", "words"),
    [
        ("agents.py", "\nLIMIT = 1\n", "was played The agent's code Next"),
        ("agents.py", "\ndef (\n", "no longer loads"),
        ("tools.py", "\nLIMIT = 1\n", "The tools"),
        ("orders.csv", "A3,lamp,9,0\n", "was played The simulated records Next"),
        ("procedure.md", "Be kind.\n", "was played The written procedure Next"),
    ],
)
def test_a_change_since_the_run(desk, file, added, words):
    run = desk.rehearse()
    append(desk, file, added)
    page = desk.page(run)

    assert words in page.section("Open items")
    assert "may be out of date" in page.section("Summary")


def test_scenarios_changed_removed_and_added_since_the_run(desk):
    desk.scenarios({}, {})
    run = desk.rehearse()
    desk.scenarios({"opening": "Hi."}, {"id": "new"})
    items = open_items(desk, run)

    assert "has changed since this run s1" in items and "been removed s2" in items and "not played new" in items


def test_a_probe_played_on_other_records(desk):
    probe = desk.rehearse("scripted:naive", name="old")
    append(desk, "orders.csv", "A3,lamp,9,0\n")

    assert "other tools or records The run “old”" in open_items(desk, desk.rehearse(), probe=probe)
