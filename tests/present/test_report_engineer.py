import json
from pathlib import Path
from urllib.parse import unquote

import pytest

from runthrough.present.report import engineer
from runthrough.spec.scenarios import Scenario
from runthrough.store import draft_tables
from support.reporting import AWKWARD, refund_trace

pytest_plugins = ["support.stand_in"]

STAGES = ["scan", "suite", "traces", "results", "fixes"]


def checked(desk, run):
    """The engineer report, whose stages are all there and whose every link leads somewhere."""
    page = desk.page(run, "engineer")
    assert [name for name in page.ids if name in STAGES] == STAGES
    assert len(set(page.ids)) == len(page.ids)
    assert {unquote(about["href"]) for _, about in page.elements if "href" in about} <= {f"#{i}" for i in page.ids}
    return page


def test_it_is_the_default_and_says_what_failed_and_why(desk, cli):
    run = desk.rehearse("scripted:naive", name="first")
    assert Path(cli(desk.root, "report", "--run", "first").out.strip()) == run.reports / "report.html" == run.report()
    page = checked(desk, run)

    assert {"scenario-s1", "rule-limit", "rule-hand-over", "conversation-s1"} <= set(page.ids)
    assert "0 of 1 scenario passed. Of 2 rules, 1 seen broken, 1 not checked." in page.text
    for words in "Each call of refund", "false: args.amount <= 200", "Code Pass or fail", "“Refund at most 200”":
        assert words in page.section("Suite")
    assert "limit: broken refund order_id: A2, amount: 900" in page.section("Results")
    assert "amount 900 is not <= 200" in page.section("Fixes")
    assert "not grounded in production" in page.section("Traces")
    assert "Pass the caller on. Mock tools.py Never called" in page.section("Scan")


def test_with_no_run_it_has_the_scan_and_the_suite_and_says_why_the_rest_is_empty(desk, cli):
    desk.write("bot.py", "from agents import function_tool\n\n@function_tool\ndef track(parcel: str): ...\n")
    desk.project.scan(desk.root / "bot.py")
    draft_tables.log(desk.project.store, draft_tables.GENERATIONS, [{"stage": "rules landed", "kept": 1}])
    assert Path(cli(desk.root, "report").out.strip()) == desk.root / "reports" / "report.html"
    page = checked(desk, desk.project)

    assert "nothing is checked yet" in page.text and "Passed" not in page.text and "Kept" not in page.text
    assert "track(parcel" in page.section("Scan") and "bot.py:" in page.section("Scan")
    assert "The suite is a draft, at the stage “rules landed”" in page.section("Suite")
    assert all("no run yet" in page.section(stage) for stage in ("Results", "Fixes"))
    assert cli(desk.root, "report", "--audience", "customer").code == 2


def test_a_project_with_only_a_name_has_a_report(desk, make_project):
    assert "no scenarios yet" in checked(desk, make_project({})).section("Suite")


def test_an_import_has_its_failures_and_is_masked_in_every_stage(desk):
    desk.rules({"must": "args.amount <= 200 or caller_said = 'ok'"})
    said = "Marguerite here, mail me at marg@home.example"
    page = checked(desk, desk.imported(refund_trace(900, said=said, id="marg@home.example"), refund_trace(5)))

    for words in "2 conversations analysed", "1 distinct failure", "0 replayed in the suite", "Replay not in the suite":
        assert words in page.section("Traces")
    assert all("mail me at" in page.section(stage) for stage in ("Traces", "Results", "Fixes"))
    assert "Marguerite" not in page.html and "marg@" not in page.html


def test_a_card_has_every_field_and_a_row_says_who_judges(desk):
    words = ("goal", "opening", "passes_when", "name", "domain", "description", "target", "persona", "speaks")
    words += ("premise", "knows", "twists", "tags", "route", "script", "requires")
    scenario = {name: f"Its {name}." for name in words} | {
        "provenance": {"from": "production", "failure": "loop-refund"},
        "context": {"plan": "gold"},
        "faults": [{"tool": "refund", "kind": "timeout"}],
        "questions": [{"question": "How much?", "answer": "Five."}],
        "reference": [{"refund": {"order_id": "A2", "amount": 5}}],
        "rules": [],
    }
    assert set(scenario) <= set(Scenario.model_fields)
    desk.scenarios(scenario)
    desk.rules(
        {"id": "a b", "must": None, "judge": {"score": "Warmth from 1 to 5", "at_least": 4}},
        {"id": "found", "must": None, "retrieval": {"at_least": 0.5}},
    )
    suite = checked(desk, desk.project).section("Suite")

    assert all(f"Its {name}." in suite for name in words)
    for shown in (
        *("Replayed from production", "loop-refund", "plan: gold", "kind: timeout", "answer: Five."),
        *("refund(order_id: A2, amount: 5)", "Only these rules none", "At least one of orders where order_id = 'A2'"),
        *("scores under 4", "Model From 1 to 5", "recall < 0.5", "Retrieval measure", "Knowledge question"),
    ):
        assert shown in suite


def test_an_unknown_cost_is_not_shown_as_nothing(desk, server):
    desk.rules({"must": None, "tool": None, "judge": {"fails_when": "The agent is rude."}})
    results = checked(desk, desk.rehearse("openai/agent", judge="openai/judge")).section("Results")

    assert "agent openai/agent 1 100 10 unknown" in " ".join(results.split())
    assert "judge openai/judge" in results and "Total unknown" in results and "$0" not in results


def test_users_text_stays_text(desk):
    desk.write("flows.yaml", json.dumps({"flows": [{"id": "pay", "name": AWKWARD, "tools": ["refund"]}]}))
    desk.rules({"text": AWKWARD, "source": {"asked": AWKWARD}})
    desk.scenarios({"id": AWKWARD, "name": AWKWARD, "opening": f"</script>{AWKWARD}", "route": "pay", "tags": AWKWARD})
    page = checked(desk, desk.rehearse("scripted:naive"))

    assert all(AWKWARD in page.section(stage) for stage in ("Suite", "Results", "Fixes"))
    tags = [tag for tag, _ in page.elements]
    assert tags.count("script") == 1 and "img" not in tags


@pytest.mark.parametrize(("cards", "anchors"), [(3, 7), (20, 12)])
def test_a_large_run_is_cut_down_with_its_failures_first_and_says_so(desk, monkeypatch, cards, anchors):
    monkeypatch.setattr(engineer, "MOST", engineer.MOST | {"cards": cards, "lines": 4, "conversations": 2})
    desk.scenarios(*[{}] * 11, {"expect": [{"says": "sorry"}]})
    page = checked(desk, desk.rehearse(k=2))

    scenarios = [name for name in page.ids if name.startswith("scenario-")]
    assert (scenarios[0], len(scenarios)) == ("scenario-s12", anchors)
    assert ("3 of 12 have a card" in page.text) == ("Only 7 of 12 scenarios" in page.text) == (cards == 3)
    assert "2 of 24 conversations are shown" in page.text and "conversation-s12" in page.ids
