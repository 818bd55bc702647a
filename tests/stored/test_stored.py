"""A project that an earlier release wrote still opens, and says the same."""

import shutil
from pathlib import Path

import pytest

import runthrough as rt
from runthrough.store.table import FORMAT_VERSION

OUTCOMES = "select run_id, outcome, count(*) from results where run_id != 'probe' group by all order by all"
COVERAGE = "select rule_id, checked, broken, unknown from rule_coverage where run_id = 'production' order by all"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return rt.open(shutil.copytree(Path(__file__).with_name(f"format-{request.param}"), tmp_path / "stored"))


def check_rows(project):
    assert project.runs["run_id"].to_list() == ["careful", "careless", "probe", "production"]
    assert project.sql(OUTCOMES).rows() == [("careful", "passed", 4), ("careless", "failed", 2)]
    assert project.sql(COVERAGE).rows() == [("look-up-first", 4, 0, 0), ("two-renewals", 4, 2, 0)]


def test_it_has_its_rows_and_grades_the_same(stored):
    check_rows(stored)
    for name in "careful", "careless", "production":
        stored.run(name).regrade()
    check_rows(stored)
    assert stored.run("careful").coverage("probe").frame["evidence"].to_list() == ["injected"] * 2
    assert stored.failures().frame["conversations"].to_list() == [2]


def test_it_gives_its_report(stored):
    page = stored.run("careful").report("customer", probe="careless").read_text("utf-8")
    assert "Renew a loan twice at most." in page
    assert "Be friendly to everyone who calls." in page


def test_work_goes_on_in_it(stored):
    stored.undo()
    assert "L3" not in stored.spec.seeds["loans"]
    assert stored.rehearse().results["outcome"].to_list() == ["passed"] * 2
    assert stored.import_traces("calls.jsonl").imported.already_there == 4
