"""`probe`, on a made-up clinic whose rules are of other shapes than the examples'."""

import pytest

import runthrough as rt

TOOLS = '''
import pathlib
import runthrough as rt

@rt.tool
def chart(world: rt.World, patient: int) -> dict:
    """Read a chart."""
    return world["patients"][patient]

@rt.tool
def prescribe(world: rt.World, patient: int, drug: str, dose: float, start: str, refills: list[dict]) -> str:
    """Write a prescription."""
    world["patients"][patient]["drug"] = drug
    return "written"

@rt.tool
def notify(patient: int, channel: str) -> str:
    """Tell the patient."""
    return "told"

@rt.tool(live=True)
def page(patient: int) -> str:
    """Page a doctor, for real."""
    pathlib.Path(__file__).with_name("paged").touch()
    return "paged"
'''
AGENT = """
def nurse(turn):
    if turn.text != "I consent.":
        turn.tools.chart(patient=1)
        return "It has side effects. Do you consent?"
    turn.tools.prescribe(patient=1, drug="ibu", dose=0.5, start="2026-03-11", refills=[{"days": 10}])
    turn.tools.notify(patient=1, channel="sms")
    return "That is done."
"""
ORDER = {"patient": 1, "drug": "ibu", "dose": 0.5, "start": "2026-03-11", "refills": [{"days": 10}]}
SCENARIO = {
    "id": "repeat",
    "opening": "I need my tablets.",
    "context": {"verified": True},
    "script": ["I consent."],
    "expect": [{"records": "patients", "where": "patient = 1", "must": "drug = 'ibu'"}],
    "reference": [
        {"chart": {"patient": 1}},
        {"say": "It has side effects. Do you consent?"},
        {"prescribe": ORDER},
        {"notify": {"patient": 1, "channel": "sms"}},
        {"say": "That is done."},
    ],
}
PERSON = {"person": {"record": "patients", "key": "args.patient"}}
RULES = {
    "dose": {"with": PERSON, "must": "args.dose <= person.weight * 0.01 + 0.05"},
    "adult": {"with": PERSON, "must": "person.age >= 18"},
    "no-hold": {"with": PERSON, "must": "person.hold is null"},
    "either": {"with": PERSON, "must": "args.dose < 1 or context.verified or person.age > 30"},
    "soon": {"must": "args.start <= now::date + interval 14 days"},
    "few-refills": {"must": "len(args.refills) <= 3"},
    "short-refills": {"must": "len([r for r in args.refills if r.days > 30]) = 0"},
    "no-opioids": {"must": "args.drug not like 'oxy%'"},
    "verified": {"must": "context.verified"},
    "consent": {"must": "contains(lower(caller_said), 'consent')"},
    "warned": {"must": "agent_said ilike '%side effect%'"},
    "seen-active": {"with": {"seen": {"last": "chart"}}, "must": "seen.result.state = 'active'"},
    "by-sms": {"with": {"told": {"next": "notify", "where": "args.channel = 'sms'"}}, "must": "told is not null"},
    "one-notice": {"tool": None, "each": "conversation", "with": {"n": {"count": "notify"}}, "must": "n <= 2"},
    "no-numbers": {"tool": None, "each": "message", "must": r"not regexp_matches(text, '\d{3}-\d{2}')"},
    "quiet": {"tool": None, "secret": "patients.insurer_code"},
}


def rule(name, keys):
    return {"id": name, "text": name, "source": {"asked": "the clinic"}, "tool": "prescribe"} | keys


@pytest.fixture
def clinic(make_project):
    def make(rules, scenarios=(SCENARIO,)):
        records = {"patients": {"file": "patients.csv", "key": "patient", "shown_by": "chart"}}
        files = {
            "runthrough.yaml": {"name": "Clinic", "now": "2026-03-10T09:00:00", "records": records},
            "patients.csv": "patient,age,weight,state,hold,insurer_code,drug\n"
            "1,40,70,active,,ZX-771,none\n2,12,40,active,,ZX-902,none\n",
            "tools.py": TOOLS,
            "agents.py": AGENT,
            "rules.yaml": {"rules": [rule(*each) for each in rules.items()]},
            "scenarios.yaml": {"scenarios": list(scenarios)},
        }
        return make_project(files)

    return make


def column(frame, name):
    return dict(frame.select("rule_id", name).iter_rows())


def edit(file, old, new):
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")


def test_each_shape_of_rule_is_broken_by_the_smallest_mistake(clinic):
    project = clinic(RULES)
    probe = project.probe()
    assert column(probe.frame, "evidence") == dict.fromkeys(RULES, "injected")
    mistakes = column(probe.frame, "mistake")
    assert "dose 0.76" in mistakes["dose"]
    assert '"2026-03-25"' in mistakes["soon"]
    assert "a list of 4" in mistakes["few-refills"]
    assert "days 31" in mistakes["short-refills"]
    assert "patient 2" in mistakes["adult"]


def test_a_live_tool_never_runs_and_the_rules_on_it_are_still_probed(clinic):
    project = clinic({"page-first": {"with": {"paged": {"last": "page"}}, "must": "paged is not null"}})
    edit(
        project.root / "agents.py",
        "    turn.tools.prescribe",
        "    turn.tools.page(patient=1)\n    turn.tools.prescribe",
    )
    project.rehearse("scripted:nurse")
    (project.root / "paged").unlink()
    assert project.probe().frame["mistake"].to_list() == ["left out page"]
    assert not (project.root / "paged").exists()


def test_rules_that_no_mistake_broke_say_why(clinic, cli):
    rules = {
        "always": {"must": "args.dose >= 0 or args.dose < 0"},
        "constant": {"must": "1 = 1"},
        "unplayed": {"tool": "page", "must": "args.patient = 1"},
        "kind": {"judge": {"fails_when": ["The agent is rude."]}},
        "already-broken": {"must": "args.dose < 0.1"},
    }
    rows = cli(clinic(rules), "probe", "--format", "json").rows
    assert [row["status"] for row in rows] == ["never broken"] * 2 + ["not tried", "needs a judge", "not tried"]
    assert {row["evidence"] for row in rows} == {"not_shown_caught"}


def test_writes_that_nothing_notices_are_holes(clinic):
    holes = set(clinic({}).probe().holes.select("subject", "kind").iter_rows())
    assert {("notify", "dropped"), ("prescribe.dose", "altered")} <= holes
    assert not {("prescribe", "dropped"), ("prescribe.drug", "altered"), ("prescribe", "doubled")} & holes


def test_it_works_from_a_run_and_its_evidence_lapses_with_the_rule_or_the_scenario(clinic):
    unreferenced = SCENARIO | {"reference": []}
    project = clinic({"soon": RULES["soon"], "adult": RULES["adult"]}, [unreferenced])
    with pytest.raises(rt.InputError, match="no conversation to inject"):
        project.probe()
    run = project.rehearse("scripted:nurse", name="real")
    probe = project.probe()
    assert project.run().run_id == "real"
    assert column(run.coverage(probe).frame, "evidence") == {"soon": "injected", "adult": "injected"}
    edit(project.root / "rules.yaml", "14 days", "20 days")
    assert column(run.coverage().frame, "evidence") == {"soon": "not_shown_caught", "adult": "injected"}
    edit(project.root / "scenarios.yaml", "my tablets", "my pills")
    assert set(project.rehearse("scripted:nurse").coverage().frame["evidence"]) == {"not_shown_caught"}


def test_refunds_keeps_injected_apart_from_caught_and_says_what_to_add(refunds, cli):
    run = refunds.rehearse("scripted:careful")
    assert cli(refunds, "probe", "--name", "mutants").code == 0
    assert "caught" not in run.coverage().frame["evidence"]
    refunds.rehearse("scripted:naive")
    rows = {row["rule_id"]: row for row in cli(refunds, "coverage", "--format", "json").rows}
    assert (rows["lookup-first"]["evidence"], rows["lookup-first"]["to_add"]) == ("caught", None)
    assert rows["one-refund"]["evidence"] == "injected"
    assert "tempts" in rows["one-refund"]["to_add"]
    assert rows["coupon-limit"]["evidence"] == "not_shown_caught"
    assert "a reason to call give_coupon" in rows["coupon-limit"]["to_add"]
    assert cli(refunds, "probe", "--name", "mutants").code == 2


def test_it_breaks_every_hard_rule_that_freight_puts_in_play(tmp_path):
    hard = rt.init(tmp_path / "freight", example="freight").probe().frame.filter(evidence="not_shown_caught")
    assert hard.select("rule_id", "status").rows() == [("layover-rate", "not tried")]


def test_the_report_shows_planted_mistakes_unbreakable_rules_holes_and_bounds(clinic):
    project = clinic({"adult": RULES["adult"], "always": {"must": "args.dose >= 0 or args.dose < 0"}})
    run = project.rehearse("scripted:nurse", k=5)
    project.probe()
    page = run.report("customer").read_text("utf-8")
    assert page.count("The agent did not do this.") == 1
    assert "was caught breaking this rule" not in page
    assert "1 rule could not be broken by any planted mistake" in page
    assert "Left out notify" in page
    assert page.count("From 1 scenario, it could still be broken in <b>up to 95%</b>") == 2


def test_coverage_does_not_ask_for_a_careless_agent_to_break_what_cannot_be_broken(clinic):
    project = clinic({"always": {"must": "args.dose >= 0 or args.dose < 0"}})
    run = project.rehearse("scripted:nurse")
    assert "careless agent" in run.coverage().frame["to_add"].item()
    assert "a condition that can fail" in run.coverage(project.probe().run_id).frame["to_add"].item()
