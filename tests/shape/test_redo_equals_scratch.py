"""After any edits, `redo` gives what a run from scratch gives."""

import random
import shutil
from contextlib import suppress

import pytest

import runthrough as rt
from runthrough.shape import edits
from support.changing import SHOP, calls, rewrite

OF_SCENARIO = "join conversations using (conversation_id)"
QUERIES = [
    "select scenario_id, trial, version, version_hash, outcome, failure_kind, why from results",
    "select scenario_id, trial, e.* exclude (conversation_id, time) from events e " + OF_SCENARIO,
    "select scenario_id, trial, c.* exclude (conversation_id) from changes c " + OF_SCENARIO,
    "select scenario_id, trial, c.* exclude (conversation_id) from checks c " + OF_SCENARIO,
    "select scenario_id, trial, rule_id, rule_hash, verdict from scores " + OF_SCENARIO,
    "select records, key, value from records",
    "select hashes, now from runs",
]


def any_edit(project, pick):
    key, number = pick(["A1", "A2", "A3", "A9"]), pick([0, 40, 150, 300])
    item, scenario = pick(["lamp", "desk"]), pick(project.spec.scenarios).id
    order = {"item": item, "paid": number, "refunded": 0, "person": pick(["P1", "P2"])}
    field = pick(list(order))
    typed = [
        edits.ChangeRecord(records="orders", key=key, values={field: order[field]}),
        edits.ChangeRecord(records="people", key=order["person"], values={"blocked": pick([True, False])}),
        edits.AddRecord(records="orders", key=key, values=order),
        edits.RemoveRecord(records="orders", key=key),
        edits.ChangeMock(tool=pick(["get_order", "refund", "opening_hours"]), status=pick([200, 500])),
        edits.ChangeMock(tool=pick(["get_order", "find_orders"]), returns=["order_id", field]),
        edits.ChangeFact(
            file=pick(["articles/shipping.md", "articles/warranty.md"]), new=f"Parcels: warranty {number}."
        ),
        edits.ChangeRule(id="limit", asked="Another limit.", must=f"args.amount <= {number}"),
        edits.RemoveRule(id=pick(["limit", "not-blocked"])),
        edits.SetTruth(
            scenario=scenario, field="check", value={"says": item}, source={"records": "people", "key": "P1"}
        ),
        edits.AddScenario(scenario={"id": f"new-{key}", "opening": f"refund {key}", "expect": {"calls": "refund"}}),
        edits.RetireScenario(id=scenario),
        edits.SetMode(tool="ping", mode=pick(["live", "mock"])),
    ]
    states = "validating", "awaiting_review", "published"
    others = [
        project.undo,
        lambda: [project.move("kettle", state, by="Tester") for state in states],
        lambda: rewrite(project, "tools.py", "return sum(", "return 1 + sum("),
        lambda: rewrite(project, "scenarios.yaml", "opening: ", "opening: show "),
        lambda: rewrite(project, "procedure.md", "Be ", "Be very "),
    ]
    with suppress(rt.InputError):
        chosen = pick([*typed, *others])
        chosen() if callable(chosen) else project.apply(chosen)


def tables(run):
    return [run.sql(f"from ({sql}) order by all").rows() for sql in QUERIES]


@pytest.mark.parametrize("seed", range(4))
def test_redo_after_any_edits_equals_a_run_from_scratch(make_project, tmp_path, seed):
    project, chance = make_project(SHOP), random.Random(seed)
    project.rehearse(name="kept", k=2)
    for step in range(2):
        for _ in range(chance.randint(2, 5)):
            any_edit(project, chance.choice)
        calls(project)
        listed = project.redo(yes=True).filter(action="replay")["conversations"].sum()
        assert len(calls(project)) == listed and project.status().is_empty()
        copy = shutil.copytree(project.root, tmp_path / str(step), ignore=shutil.ignore_patterns("data"))
        assert tables(project.run("kept")) == tables(rt.open(copy).rehearse(k=2))
