import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.grading import call, edit, import_all, trace


def test_a_new_project_lints_runs_and_reports(cli, tmp_path):
    root = tmp_path / "desk"
    assert cli(None, "init", root).code == 0
    assert "data/" in (root / ".gitignore").read_text().split()
    assert cli(root, "lint").out == "0 errors, 0 warnings.\n"
    assert cli(root, "run", "--name", "first", "-k", "3").code == 0
    results = json.loads((root / "reports/first/results.json").read_text())
    assert results["summary"]["outcomes"] == {"passed": 6, "failed": 0, "incomplete": 0, "ungraded": 0}
    assert (
        Path(cli(root, "report", "--audience", "customer").out.strip()) == root / "reports/first/customer-report.html"
    )
    assert cli(None, "init", root).code == 2


def test_the_demo_ends_with_the_reports_path(cli, tmp_path):
    finished = cli(None, "demo", tmp_path / "demo")
    assert finished.code == 0
    assert Path(finished.out.splitlines()[-1]).is_file()


@pytest.mark.parametrize(
    ("agent", "critical_scenario", "critical_rule", "code"),
    [
        ("noop", True, False, 1),
        ("noop", False, True, 0),
        ("scripted:careless", False, True, 1),
        ("scripted:down", True, True, 3),
    ],
)
def test_the_exit_code_of_a_run(starter, cli, agent, critical_scenario, critical_rule, code):
    edit(starter, "scenarios.yaml", "critical: true", f"critical: {critical_scenario}")
    edit(starter, "rules.yaml", "critical", "critical" if critical_rule else "high")
    edit(starter, "agents.py", "def careless(", "def down(turn):\n    raise OSError\n\ndef careless(")
    assert cli(starter, "run", "--agent", agent).code == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--name", "First"], "already a run named"),
        (["run", "--name", "../outside"], "cannot be named"),
        (["run", "-k", "0"], "k cannot be 0"),
        (["run", "--agent", "scripted:carful"], 'Did you mean "careful"'),
        (["run", "--without-policy"], "is not a model"),
        (["coverage", "--run", "frist"], 'Did you mean "first"'),
        (["coverage", "--probe", "nothing"], 'no run "nothing"'),
        (["sql", "from result"], 'Did you mean "results"'),
        (["sql", "selec 1"], "syntax error"),
        (["traces", "import", "nowhere.json"], "nowhere.json"),
    ],
)
def test_bad_usage_is_one_message_and_changes_nothing(starter, cli, arguments, message):
    starter.rehearse(name="first")
    finished = cli(starter, *arguments)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert starter.runs["run_id"].to_list() == ["first"]


def test_an_empty_suite_and_a_missing_project_are_refused(make_project, cli, tmp_path):
    assert "no scenarios" in cli(make_project({}), "run", "--agent", "noop").err
    assert "no runs yet" in cli(make_project({}), "coverage").err
    assert cli(tmp_path, "lint").code == 2


def test_every_table_can_be_queried_before_any_run(starter, cli):
    names = [row["name"] for row in cli(starter, "sql", "show tables", "--format", "json").rows]
    assert {"runs", "conversations", "events", "checks", "scores", "results", "rule_coverage"} < set(names)
    assert not [name for name in names if name.startswith("stored")]
    for name in names:
        assert cli(starter, "sql", f"from {name}").code == 0


def test_the_default_run_is_the_latest_careful_rehearsal_else_the_latest_import(starter):
    starter.rehearse("scripted:careless")
    imported = import_all(starter, {"one": trace(call("renew"))})
    assert starter.run().run_id == imported.run_id
    starter.rehearse(name="careful")
    import_all(starter, {"two": trace(call("renew"))})
    assert starter.run().run_id == "careful"


def test_an_import_warns_when_no_rules_tool_appears(starter, capsys):
    import_all(starter, {"one": trace(call("renewLoan"))})
    assert "renewLoan" in capsys.readouterr().err


def test_text_stays_text_in_each_format(starter, cli):
    query = "select '=1+1' a, chr(27) || '[2J[bold]' b, sum(2) n, 'nan'::float f, (interval 1 day) i, [1.5] l"
    assert cli(starter, "sql", query, "--format", "json").rows == [
        {"a": "=1+1", "b": "\x1b[2J[bold]", "n": 2, "f": None, "i": "1 day", "l": [1.5]}
    ]
    assert cli(starter, "sql", query, "--format", "csv").out.splitlines()[1].startswith("'=1+1,")
    assert "\\x1b[2J[bold]" in cli(starter, "sql", query).out


def test_help_loads_no_heavy_library():
    code = "import sys, runthrough.cli; print({'polars', 'duckdb', 'pydantic', 'litellm'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
