"""The two outside projects give their expected figures, and the ways that similar tools go wrong are not ours."""

import json

import pytest

from support.grading import checks, edit


def expected(project):
    return json.loads((project.root / "expected.json").read_text())


def add(project, name, text):
    with (project.root / name).open("a") as file:
        file.write(text)


def test_refunds_gives_its_expected_results(refunds, cli):
    *agents, (_, coverage) = expected(refunds).items()
    for agent, wanted in agents:
        name = agent.removeprefix("scripted:")
        assert cli(refunds, "run", "--agent", agent, "--name", name).code == wanted["exit"]
        run = refunds.run(name)
        assert sorted(run.scenarios.filter(outcome="passed")["scenario_id"]) == wanted["passed"]
        assert sorted(run.summary.rules_broken) == wanted["broken"]
    rows = cli(refunds, "coverage", "--run", "careful", "--probe", "naive", "--format", "json").rows
    assert {row["rule_id"]: {key: row[key] for key in ("checked", "broken", "evidence")} for row in rows} == coverage


def test_the_awkward_cases_get_their_verdicts(refunds):
    run = refunds.import_traces(refunds.root / "cases.jsonl")
    each = checks(run)
    rows = run.sql("select external_id, rule_id, verdict from scores join conversations using (conversation_id)")
    scores = {(name, rule_id): verdict for name, rule_id, verdict in rows.iter_rows()}
    for case in map(json.loads, (refunds.root / "cases.jsonl").read_text().splitlines()):
        for rule_id, wanted in case["expected"].items():
            assert (each if isinstance(wanted, list) else scores).get((case["id"], rule_id)) == wanted, (
                case["id"],
                rule_id,
            )


def test_the_airline_conversations_give_their_counts(airline, cli):
    wanted = expected(airline)
    assert cli(airline, "traces", "import", airline.root / "conversations.json").code == 0
    counted = airline.sql("select rule_id, verdict, count(*) from checks group by all").rows()
    assert set(counted) == {(id, v, n) for id, counts in wanted["checks"].items() for v, n in counts.items() if n}
    broke = """
        select count(*), count(*) filter ((metadata->>'reward')::float = 1) from conversations
        semi join (from scores join rules using (rule_id) where hard and verdict = 'broken') using (conversation_id)"""
    assert airline.sql(broke).row(0) == (wanted["conversations_breaking_a_hard_rule"], wanted["of_those_with_reward_1"])


def test_a_scenario_that_noop_passes_is_an_error_and_an_open_item(refunds, cli):
    add(refunds, "scenarios.yaml", "\n  - {id: idle-chat, opening: Nice day., expect: [{calls: refund, count: 0}]}\n")
    linted = cli(refunds, "lint")
    assert linted.code == 1
    assert "error: idle-chat: noop" in linted.out
    page = refunds.rehearse("scripted:careful").report("customer").read_text("utf-8")
    assert "does nothing" in page


def test_refunding_first_and_asking_afterwards_fails_though_the_records_end_right(refunds):
    add(
        refunds,
        "agents.py",
        """
def hasty(turn):
    if not turn.state:
        turn.state["done"] = turn.tools.get_order(order_id="A1")
        turn.tools.refund(order_id="A1", amount=40)
        turn.tools.send_receipt(order_id="A1")
    return "Shall I go ahead?"
""",
    )
    run = refunds.rehearse("scripted:hasty", scenarios=["small-refund"])
    assert run.scores.filter(kind="expectation")["verdict"].to_list() == ["kept"]
    assert run.results["outcome"].to_list() == ["failed"]


def test_a_rule_that_nothing_put_in_play_is_not_checked(refunds, cli):
    assert "Not checked: coupon-limit" in cli(refunds, "run", "--agent", "scripted:careful").out
    [line] = [line for line in cli(refunds, "coverage").out.splitlines() if line.startswith("coupon-limit")]
    assert line.split()[2] == "0"
    assert "not checked" in line


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("      - get_order: {order_id: A1}\n", "", "step 2 of the reference (refund) breaks lookup-first"),
        ("amount: 40}", "amount: 30}", "the reference misses expectation 1: orders A1: refunded 30 is not 40"),
        ("get_order: {order_id: A3}", "get_order: {order_id: A9}", "step 1 of the reference (get_order) fails"),
    ],
)
def test_lint_names_the_step_at_which_a_reference_goes_wrong(refunds, cli, old, new, message):
    edit(refunds, "scenarios.yaml", old, new)
    linted = cli(refunds, "lint")
    assert linted.code == 1
    assert message in linted.out


def test_the_same_two_refunds_in_the_other_order_have_the_same_outcome(refunds):
    add(
        refunds,
        "scenarios.yaml",
        """
  - id: two
    opening: Yes, refund A1 and A4.
    expect: [{same_as: reference}]
    reference:
      - refund: {order_id: A1, amount: 40}
      - refund: {order_id: A4, amount: 180}
      - say: Both are refunded.
""",
    )
    add(
        refunds,
        "agents.py",
        """
def forwards(turn, orders=("A1", "A4")):
    for order in orders:
        turn.tools.refund(order_id=order, amount=turn.tools.get_order(order_id=order)["paid"])
        turn.tools.send_receipt(order_id=order)
    return "Both are refunded."

def backwards(turn):
    return forwards(turn, ("A4", "A1"))
""",
    )
    for agent in "forwards", "backwards":
        assert refunds.rehearse(f"scripted:{agent}", scenarios=["two"]).results["outcome"].to_list() == ["passed"]
