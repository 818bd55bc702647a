import json
import re
from pathlib import Path

from support.golden import CAREFUL, hire_shop, publish, write_scenarios
from support.reporting import AWKWARD, refund_trace

pytest_plugins = ["support.stand_in"]


def test_a_clean_run_shows_what_was_checked_caught_and_left_out(desk):
    run = desk.rehearse(k=2)
    page = desk.page(run, probe=desk.rehearse("scripted:naive"))

    assert (run.reports / "customer-report.html").is_file() and (run.reports / "results.json").is_file()
    assert "passed 1 of 1 scenario" in page.section("Summary")
    assert "caught breaking 1 of the 2 rules" in page.section("Summary")
    limit = page.rule("limit")
    assert "“Refund at most 200”" in limit
    assert "Checked in 2 conversations, broken in none. Evidence: Caught." in limit
    assert "Deciding step: rule broken here refund order_id: A2, amount: 900" in limit
    assert "Checked in 1 scenario s1" in limit
    folds = {about["class"]: "open" in about for tag, about in page.elements if tag == "details"}
    assert folds == {"example caught": True, "example kept": False, "names": False}
    uncovered = page.section("What is not covered")
    for words in "hand_over", "Greet the caller.", "and be quick about it", "Only background.", "were simulated":
        assert words in uncovered
    assert "Name Role Signature Date" in page.section("Sign-off")


def test_a_rule_that_nothing_put_in_play_is_not_checked_and_never_kept(desk):
    page = desk.page(desk.rehearse())

    assert "Not checked" in page.rule("hand-over") and "Kept" not in page.rule("hand-over")
    assert "1 rule was never checked Pass angry callers on." in page.section("Open items")
    assert "%" not in re.sub(r"up to \d+%|95% confidence|that to 5%", "", page.text)  # only bounds are percentages


def test_an_outage_is_counted_and_not_a_pass(desk):
    desk.scenarios({}, *[{"opening": "An outage."}] * 19)
    page = desk.page(desk.rehearse())

    assert "1 passed, 19 incomplete" in page.section("Summary")
    assert "19 of 20 conversations are incomplete" in page.section("Open items")
    assert "The agent stopped with an error." in page.section("The scenarios")
    assert "cannot read" in page.text and desk.root.parent.name not in page.html


def test_a_careless_run_says_so_and_lists_its_failures(desk):
    desk.scenarios({}, {"critical": True})
    page = desk.page(desk.rehearse("scripted:naive"))

    assert "deliberately careless agent" in page.section("Summary")
    for words in (
        "Do not sign",
        "1 critical scenario failed s2",
        "1 critical rule was broken",
        "did not pass every time",
    ):
        assert words in page.section("Open items")
    assert page.section("The scenarios").index("s2") < page.section("The scenarios").index("s1")
    assert ("details", {"class": "example broken", "open": None}) in page.elements


def test_an_import_is_masked_trimmed_and_has_no_scenarios(desk):
    desk.rules({"must": "args.amount <= 200 or caller_said = 'ok'"})
    chat = [{"role": role, "content": f"Filler {n}."} for n in range(100) for role in ("user", "assistant")]
    said = "Marguerite here, mail me at marg@home.example"
    run = desk.imported(
        refund_trace(900, said=said, before=chat, id="marg@home.example"), refund_trace(5, answered=False)
    )
    page = desk.page(run)

    assert "broke a rule in 1 of 2 production conversations" in page.section("Summary")
    assert "1 of 2 conversations is partial" in page.section("Open items")
    assert "steps not shown" in page.rule("limit") and "shortened from" in page.rule("limit")
    assert "Filler 50" not in page.text and "simulated" not in page.text
    for shown in page, desk.shown(run.conversation("marg@home.example")):
        assert "mail me at" in shown.text
        assert "Marguerite" not in shown.html and "marg@" not in shown.html


def test_production_is_named_beside_a_rehearsal_and_not_counted_in_it(desk):
    desk.imported(refund_trace(900))
    page = desk.page(desk.rehearse())

    assert "Checked in 1 conversation, broken in none" in page.rule("limit")
    assert "The run “week” a rule was broken in 1 of 1 conversation" in page.section("Open items")
    assert "break a rule in them. Rules were broken in production." in page.section("Summary")


def test_users_text_stays_text_in_reports_and_notebooks(desk):
    config = (desk.root / "runthrough.yaml").read_text(encoding="utf-8")
    desk.write("runthrough.yaml", config.replace("name: Shop", f"name: {json.dumps('</title>' + AWKWARD)}"))
    desk.write("procedure.md", f"Refund at most 200. We sell furniture. Say {AWKWARD} too.")
    desk.rules({"text": AWKWARD, "source": {"file": "procedure.md", "quote": AWKWARD}})
    desk.scenarios({"id": AWKWARD, "name": AWKWARD, "opening": AWKWARD + "\x1b\u202e", "passes_when": AWKWARD})
    run = desk.rehearse("scripted:naive")
    page = desk.page(run)

    for heading in "Summary", "Open items", "The rules", "The scenarios", "Sign-off":
        assert AWKWARD in page.section(heading)
    assert f"You said: {AWKWARD}" in page.text and "\u202e" not in page.html
    for each in page, *map(desk.shown, (run, run.coverage(), run.conversation(run.results["conversation_id"][0]))):
        assert AWKWARD in each.text
        assert not {tag for tag, _ in each.elements} & {"script", "img", "link", "iframe", "pre", "code"}
        assert all(about["href"].startswith("#") for _, about in each.elements if "href" in about)


def test_the_page_is_the_notebook_whatever_jupyter_is_set_to(desk, monkeypatch, tmp_path):
    (theirs := tmp_path / "jupyter").mkdir()
    for name in "index.html.j2", "conf.json", "jupyter_nbconvert_config.py":
        (theirs / name).write_text("not valid {%", encoding="utf-8")
    for name in "JUPYTER_PATH", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR":
        monkeypatch.setenv(name, str(theirs))
    page = desk.page(desk.rehearse(), output=tmp_path / "out" / "page.html")

    cells = json.loads((Path(__file__).parents[2] / "reports" / "customer.ipynb").read_bytes())["cells"]
    headings = [cell["source"][0].removeprefix("## ") for cell in cells if cell["source"][0].startswith("## ")]
    assert len(headings) == 6 and all(map(page.section, headings))
    assert "import " not in page.text and "report.summary" not in page.text


def test_a_long_suite_lists_every_scenario_and_its_failures_in_full(desk):
    desk.scenarios(*[{}] * 249, {"expect": [{"says": "sorry"}]})
    page = desk.page(desk.rehearse())

    assert all(f"s{n} " in page.section("The scenarios") for n in range(1, 251))
    assert "It did not end as the scenario expects." in page.section("The scenarios")
    assert len(page.html) < 120_000


def test_a_reason_keeps_its_backslashes(desk):
    desk.rules({"must": r"regexp_matches(caller_said, '\byes\b')"})

    assert r"\byes\b" in desk.page(desk.rehearse()).rule("limit")


def test_a_sign_off_is_shown_and_says_when_it_no_longer_holds(desk):
    run = desk.rehearse()
    signed = desk.project.signoff("Ada Obi", "Head of support")
    block = desk.page(run).section("Sign-off")

    assert f"Signed by Ada Obi Role Head of support Date {signed.date.day} {signed.date:%B %Y}" in block
    assert "No change has been found" in block and "Signature" not in block and "not open then" not in block

    desk.rules({"must": "args.amount <= 10"}, {"id": "hand-over", "tool": "hand_over", "must": "true"})
    desk.write("agents.py", (desk.root / "agents.py").read_text(encoding="utf-8").replace("amount=40", "amount=41"))
    page = desk.page(run)

    assert "that sign-off no longer holds" in page.section("Summary")
    assert "Changed since it was signed: the agent, the rules and the results." in page.section("Sign-off")
    assert "not open then" in page.section("Sign-off") and "Signature" in page.section("Sign-off")


def test_a_version_that_was_not_played_or_awaits_review_is_an_open_item(desk, tmp_path):
    project = hire_shop(tmp_path / "hire")
    publish(project)
    write_scenarios(project, {"goal": "Get the deposit back today."})
    run = project.rehearse(CAREFUL)
    assert "awaiting review deposit" not in desk.page(run).section("Open items")
    for state in "validating", "awaiting_review":
        project.move("deposit", state)
    items = desk.page(run).section("Open items")

    assert "1 scenario has a version awaiting review deposit" in items
    assert "1 scenario has a newer version than the one played deposit" in items
    assert "That was an earlier version than this." in desk.page(run, audience="engineer").section("Suite")


def test_a_suite_has_its_score_with_counts_and_what_was_switched_off(desk):
    desk.scenarios({}, {"expect": [{"says": "sorry"}]}, {})
    members = [{"id": "s1", "weight": 3}, "s2", {"id": "s3", "enabled": False}]
    desk.write("suites.yaml", json.dumps({"suites": [{"name": "gate", "scenarios": members}]}))
    page = desk.page(desk.rehearse(suite="gate"))

    assert "weighted score 75% (weight 3 of 4; scenarios: 1 passed, 1 failed)" in page.section("Summary")
    assert "are not in its score. s3" in page.section("What is not covered")


def test_a_run_without_a_rule_is_named_as_such(desk, server):
    run = desk.rehearse("openai/agent", without_rule="limit")

    for audience in "customer", "engineer":
        assert "openai/agent, not told the rule “limit”" in desk.page(run, audience=audience).text


def test_records_left_out_and_documents_never_tested_are_not_covered(desk):
    desk.write("runthrough.yaml", (desk.root / "runthrough.yaml").read_text("utf-8") + "knowledge: [a.md, b.md]\n")
    desk.write("a.md", "# Fees\n\nA return costs 5.")
    desk.write("b.md", "# Hours\n\nWe open at nine.")
    asks = [{"question": "Hello.", "answer": "5", "passage": name} for name in ("a.md", "b.md")]
    desk.scenarios({"questions": asks[:1]}, {"questions": asks[1:]})
    uncovered = desk.page(desk.rehearse(scenarios=["s1"])).section("What is not covered")

    assert "1 of the agent's 2 knowledge documents. b b.md" in uncovered and "a.md" not in uncovered

    desk.write("traces.jsonl", f"{json.dumps(refund_trace(5))}\n{{cut off\n{json.dumps(refund_trace(6))}\n")
    uncovered = desk.page(desk.project.import_traces(desk.root / "traces.jsonl")).section("What is not covered")

    assert "1 record of the export could not be read" in uncovered


def test_the_airline_report_shows_what_that_agent_got_wrong(desk, airline):
    page = desk.page(airline.import_traces(airline.root / "conversations.json"))

    assert "broken in 6" in page.rule("basic-economy-flights-fixed")
    assert "cabin: basic_economy" in page.rule("basic-economy-flights-fixed")
    assert "Partly checked" in page.rule("payment-in-profile")
    assert "mia_li" not in page.html and "james_lee" not in page.html
