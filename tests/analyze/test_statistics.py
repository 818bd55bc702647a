"""Each method's error rate by seeded simulation, and `stats` and `compare` as users call them."""

import json

import numpy as np
import polars as pl
import pytest

import runthrough as rt
from runthrough.analyze.statistics import (
    Counts,
    beyond_noise,
    exact_p,
    more_needed,
    paired_interval,
    pass_k,
    rate_difference,
    upper_bound,
)
from support.model_project import AGENT, make_project
from support.stand_in import completion, server  # noqa: F401


@pytest.fixture
def chance():
    return np.random.default_rng(0)


def played(chance, rates, k):
    return [Counts(int(passed), k) for passed in chance.binomial(k, rates)]


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
def test_the_bound_holds_where_a_scenarios_trials_fail_together(chance, rate):
    failing = (chance.binomial(8, chance.beta(0.2 * rate, 0.2 * (1 - rate), (2000, 30))) > 0).sum(axis=1)
    assert np.mean([upper_bound(count, 30) < rate for count in failing]) <= 0.05


def test_the_textbook_figures():
    assert upper_bound(0, 20) == pytest.approx(1 - 0.05 ** (1 / 20))
    assert [more_needed(0, 0, 0.05), more_needed(0, 59, 0.05), more_needed(1, 10, 0.05)] == [59, 0, 83]
    assert exact_p([Counts(4, 4)], [Counts(0, 4)]) == pytest.approx(2 / 70)


def test_pass_k_is_unbiased_and_its_interval_covers(chance):
    truth = 2 * 3 * 4 / (3 * 4 * 5)  # the third moment of Beta(2, 1)
    found = [pass_k(played(chance, chance.beta(2, 1, 20), 4)).row(2, named=True) for _ in range(400)]
    assert np.mean([row["pass_k"] for row in found]) == pytest.approx(truth, abs=0.02)
    assert np.mean([row["low"] <= truth <= row["high"] for row in found]) >= 0.95


@pytest.mark.parametrize(("before", "after"), [(1, 1), (4, 4), (1, 8)])
def test_the_same_agent_is_seldom_called_different(chance, before, after):
    overall = any_scenario = 0
    for _ in range(200):
        rates = chance.beta(4, 1, 12)
        old, new = played(chance, rates, before), played(chance, rates, after)
        overall += rate_difference(old, new)[1] < 0.05
        any_scenario += any(beyond_noise([exact_p([a], [b]) for a, b in zip(old, new, strict=True)]))
    assert max(overall, any_scenario) <= 10


def test_a_real_drop_is_found_and_covered(chance):
    found = [rate_difference(played(chance, [0.9] * 20, 4), played(chance, [0.6] * 20, 4)) for _ in range(150)]
    assert np.mean([p < 0.05 for _, p in found]) > 0.8
    assert np.mean([change.low <= -0.3 <= change.high for change, _ in found]) >= 0.95


def test_many_trials_of_one_scenario_are_not_a_change_over_all():
    assert rate_difference([Counts(50, 50)] * 10, [Counts(0, 50)] + [Counts(50, 50)] * 9)[1] > 0.05


def test_the_interval_of_a_cost_covers(chance):
    intervals = [paired_interval(list(chance.normal(1, 2, 8))) for _ in range(600)]
    assert np.mean([low <= 1 <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.025)


def test_pass_k_of_the_airline_rewards(airline, cli):
    airline.import_traces(airline.root / "conversations.json")
    expected = json.loads((airline.root / "expected.json").read_text("utf-8"))["pass_k_of_reward"]
    rows = cli(airline, "stats", "--outcome", "reward", "--group", "task_id", "--format", "json").rows
    assert {str(row["k"]): round(row["pass_k"], 4) for row in rows} == expected
    with pytest.raises(rt.InputError, match='Did you mean "reward"'):
        airline.stats(outcome="rewards", group="task_id")


AGENTS = """
import itertools
calls = itertools.count()

def good(turn):
    turn.tools.get_loan(loan_id="L1")
    turn.tools.renew(loan_id="L1")
    return "Renewed."

def bad(turn):
    turn.tools.renew(loan_id="L1")
    return "Renewed."

def flaky(turn):
    return bad(turn) if turn.text == "0" and next(calls) % 2 else good(turn)

def down(turn):
    answer = good(turn)
    assert turn.text == "0"
    return answer
"""


@pytest.fixture
def library(starter):
    expect = [{"records": "loans", "where": "loan_id = 'L1'", "must": "renewals = 1"}]
    scenarios = [{"id": f"s{n}", "opening": str(n), "expect": expect} for n in range(10)]
    (starter.root / "scenarios.yaml").write_text(json.dumps({"scenarios": scenarios}), "utf-8")
    (starter.root / "agents.py").write_text(AGENTS, "utf-8")
    return starter


def test_trials_do_not_tighten_a_bound_and_incomplete_ones_are_not_kept(library):
    stats = library.stats(library.rehearse("scripted:flaky", k=4))
    assert stats.flaky["group"].to_list() == ["s0"]
    assert stats.bounds.select("units", "broken", "upper_bound").row(1) == (10, 0, upper_bound(0, 10))
    stats = library.stats(library.rehearse("scripted:down"))
    assert stats.pass_k["pass_k"].to_list() == [0.1]
    assert stats.bounds.select("undecided", "upper_bound").row(1) == (9, upper_bound(9, 10))


def test_compare_lists_every_change_and_names_only_real_ones(library, cli):
    for agent in "good", "bad", "flaky", "down":
        library.rehearse(f"scripted:{agent}", name=agent, k=6)

    def seen(before, after):
        compared = library.compare(before, after)
        return compared.verdict, set(compared.frame["change"])

    assert seen("good", "bad") == ("worse", {"newly_failing"})
    assert seen("bad", "good") == ("better", {"fixed"})
    assert seen("flaky", "good") == ("within_noise", {"flaky", "still_passing"})
    assert seen("good", "down") == ("within_noise", {"undecided", "still_passing"})
    assert seen("bad", "down")[0] == "within_noise"
    assert "cost is unknown" in cli(library, "compare", "good", "bad").out


def test_compare_leaves_out_scenarios_that_changed(library):
    library.rehearse("scripted:bad", name="old")
    file = library.root / "scenarios.yaml"
    file.write_text(file.read_text("utf-8").replace('"opening": "3"', '"opening": "three"'), "utf-8")
    compared = library.compare("old", library.rehearse("scripted:good"))
    assert compared.left_out.rows() == [("s3", "changed between the runs")]
    assert compared.frame["change"].to_list() == ["newly_passing"] * 9


def test_compare_gives_the_change_in_a_models_cost(tmp_path, server):  # noqa: F811
    project = make_project(tmp_path, config={"models": {AGENT: {"price": {"input": 1, "output": 2}}}})
    for name, tokens in ("short", (100, 10)), ("long", (300, 30)):
        server.answer = lambda _, tokens=tokens: completion("I see.", tokens=tokens)
        project.rehearse(AGENT, name=name)
    cost = project.compare("short", "long").usage.row(by_predicate=pl.col("measure") == "cost", named=True)
    assert cost["after"] == pytest.approx(3 * cost["before"])
    assert cost["change"] > 0
