import pytest

import runthrough as rt
from support.grading import edit, rule


def evidence(run, probe=None):
    return dict(run.coverage(probe).frame.select("rule_id", "evidence").rows())


@pytest.fixture
def careful(starter):
    return starter.rehearse(name="careful")


def test_checked_is_not_caught_until_a_careless_agent_fails(starter, careful):
    assert careful.coverage().frame["checked"].to_list() == [1, 1]
    assert set(evidence(careful).values()) == {"not_shown_caught"}
    careless = starter.rehearse("scripted:careless")
    assert starter.run().run_id == "careful"
    assert evidence(careful) == evidence(careful, careless) == {"look-up-first": "caught", "two-renewals": "caught"}


def test_evidence_is_of_todays_rule(starter, careful):
    careless = starter.rehearse("scripted:careless")
    edit(starter, "rules.yaml", "renewals < 2", "renewals < 9")
    assert evidence(careful, careless)["two-renewals"] == "not_shown_caught"


def test_evidence_is_from_this_runs_scenarios_as_they_were_played(starter):
    careless = starter.rehearse("scripted:careless")
    assert evidence(starter.rehearse(scenarios=["first-renewal"]), careless)["two-renewals"] == "not_shown_caught"
    edit(starter, "scenarios.yaml", "One more renewal, please?", "Is it overdue?")
    assert evidence(starter.rehearse(), careless)["two-renewals"] == "not_shown_caught"


def test_noop_is_no_use_as_a_probe(starter, careful, cli):
    with (starter.root / "rules.yaml").open("a") as file:
        file.write(
            "  - {id: acts, text: Act., source: {asked: x}, each: conversation, "
            "with: {n: {count: get_loan}}, must: n > 0}"
        )
    starter.rehearse("noop", name="idle", careless=True)
    assert evidence(careful, "idle")["acts"] == "not_shown_caught"
    assert "never acts" in cli(starter, "coverage", "--probe", "idle").out


def test_a_run_is_not_its_own_probe(careful):
    with pytest.raises(rt.InputError, match="its own probe"):
        careful.coverage(careful)


def test_tools_never_called_are_listed(starter):
    assert starter.rehearse(scenarios=["third-renewal"]).coverage().tools_never_called == ["renew"]


PROCEDURE = """
    # Desk rules

    Ask for the card, e.g. a **library card**. Don’t lend more than
    1.5 metres of shelf; call Dr. Okoro for larger requests.

    1. Smile.
    2. Say goodbye!

    | Item | Limit |
    |---|---|
    | Maps | 20 days |
    """


def test_each_sentence_has_a_rule_a_waiver_or_neither(make_project):
    quotes = ["Don't lend more than 1.5 metres of shelf", "a library card", "Maps | 2"]
    rules = [
        rule(f"r{n}", each="message", must="true", source={"file": "p.md", "quote": q}) for n, q in enumerate(quotes)
    ]
    project = make_project(
        {
            "runthrough.yaml": "{name: Desk, procedure: p.md}",
            "p.md": PROCEDURE,
            "rules.yaml": {"rules": rules, "waived": [{"quote": "Smile.", "reason": "It cannot be heard."}]},
        }
    )
    assert project.sql("select sentence, status, unquoted from procedure_coverage").rows() == [
        ("Ask for the card, e.g. a library card.", "has_rule", "Ask for the card, e.g"),
        (
            "Don’t lend more than 1.5 metres of shelf; call Dr. Okoro for larger requests.",
            "has_rule",
            "call Dr. Okoro for larger requests",
        ),
        ("Smile.", "waived", None),
        ("Say goodbye!", "no_rule", None),
        ("Maps | 20 days", "no_rule", None),
    ]
    assert project.lint().filter(check="quote")["subject"].to_list() == ["r2"]
