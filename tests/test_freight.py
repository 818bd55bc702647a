import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest

import runthrough as rt

FREIGHT = Path(__file__).parents[1] / "data" / "freight"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    copy = tmp_path_factory.mktemp("example") / "freight"
    return rt.open(shutil.copytree(FREIGHT, copy, ignore=shutil.ignore_patterns("data", "reports")))


@pytest.fixture(scope="module")
def careful(project):
    return project.rehearse()


def test_the_careful_agent_passes_every_scenario_and_breaks_no_rule(careful):
    assert careful.results.height >= 50
    assert set(careful.results["outcome"]) == {"passed"}
    assert careful.sql("select distinct verdict from scores")["verdict"].to_list() == ["kept"]


def test_doing_nothing_passes_no_scenario(project):
    assert set(project.rehearse("noop").results["outcome"]) == {"failed"}


def test_lint_finds_no_error_and_names_the_rule_that_no_scenario_puts_in_play(project):
    findings = project.lint()
    assert "error" not in findings["level"]
    assert "layover-rate" in str(findings.rows())


def test_the_naive_agent_is_caught_on_every_hard_rule_but_the_gaps_left_on_purpose(project, careful):
    coverage = careful.coverage(probe=project.rehearse("scripted:naive")).frame
    not_caught = coverage.filter(~pl.col("evidence").is_in(["caught", "reported"]))
    assert set(not_caught["rule_id"]) == {"layover-rate", "confirmation-sent", "three-offers"}
    assert coverage.filter(checked=0)["rule_id"].to_list() == ["layover-rate"]


def test_production_breaks_one_rule_and_far_more_often_under_the_new_prompt(project):
    pilot = project.import_traces(project.root / "traces" / "pilot.jsonl")
    broken = pilot.sql(
        "select rule_id, count(*) filter (metadata like '%v7%') as old, count(*) filter (metadata like '%v8%') as new "
        "from scores join conversations using (conversation_id) where verdict = 'broken' group by all"
    )
    [(rule, old, new)] = broken.rows()
    assert rule == "confirmation-sent"
    assert new > 5 * old
    assert pilot.sql("select external_id from conversations where completeness = 'partial'").item() == "call-088"


def test_the_traces_are_what_their_script_writes(project, tmp_path):
    runpy.run_path(str(project.root / "traces" / "make_traces.py"))["main"](tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_text() == (FREIGHT / "traces" / "pilot.jsonl").read_text()
