"""Users' ids and words stay text, wherever they are written, and whatever the locale."""

import csv
import io
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import runthrough as rt
from runthrough.spec.yaml import read_yaml
from support.library import conversation, write_traces

ODD = "=1+1'\"; drop table runs; --<b>&\x1b[2J[red]é/../../../out"


@pytest.fixture
def odd(tmp_path):
    """A project whose name, first rule and first scenario have that text for an id."""
    root = rt.init(tmp_path / "a" / "b" / "c" / "it's [é] $1 = 100%").root
    for name in "rules", "scenarios":
        held = read_yaml(root / f"{name}.yaml", label=name)[0]
        held[name][0]["id"] = ODD
        (root / f"{name}.yaml").write_text(json.dumps(held), "utf-8")
    return rt.open(root)


def test_an_id_never_becomes_a_path_outside_the_project(odd, tmp_path):
    for state in "validating", "awaiting_review", "published":
        odd.move(ODD, state)
    (odd.root / "calls.jsonl").write_text(json.dumps(conversation(1) | {"id": ODD}), "utf-8")
    assert odd.import_traces("calls.jsonl").conversations["external_id"].to_list() == [ODD]
    for name in "../out", "..", "a/b", "a\\b", ".next", "C:out":
        with pytest.raises(rt.InputError, match="cannot be named"):
            odd.rehearse(name=name)
    assert all(file.is_relative_to(odd.root) for file in tmp_path.rglob("*") if file.is_file())


def test_an_id_stays_text_in_sql_the_terminal_csv_and_junit(cli, odd):
    finished = cli(odd, "run", "--agent", "scripted:careless", "--junit", odd.root / "junit.xml")
    assert "\x1b" not in finished.out + finished.err + cli(odd, "sql", "from scores").out
    assert odd.sql("select count(*) from results where scenario_id = ?", [ODD]).item() == 1
    names = [case.get("name") for case in ElementTree.parse(odd.root / "junit.xml").iter("testcase")]
    assert ODD.replace("\x1b", "\ufffd") in names
    out = cli(odd, "sql", 'select rule_id as "=1" from rules where position = 0', "--format", "csv").out
    assert list(csv.reader(io.StringIO(out))) == [["'=1"], [f"'{ODD}"]]


def in_the_c_locale(project, *arguments, **settings):
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONUTF8"} | {"LC_ALL": "C"} | settings
    command = [sys.executable, "-m", "runthrough", "--project", project.root, *arguments]
    return subprocess.run(command, env=plain, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(("folder", "settings"), [("livres de Zoë", {}), ("my books", {"PYTHONUTF8": "0"})])
def test_accents_do_not_depend_on_the_locale(tmp_path, folder, settings):
    project = rt.init(tmp_path / folder)
    (project.root / "loans.csv").write_text("loan_id,title,renewals\nL1,Marée,0\nL2,Pain,2\n", "utf-8")
    finished = in_the_c_locale(project, "run", **settings)
    assert finished.returncode == 0, finished.stderr
    assert "Marée" in in_the_c_locale(project, "sql", "select result from events", **settings).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, paths are always Unicode")
def test_a_path_that_python_cannot_read_is_refused_with_the_remedy(tmp_path):
    finished = in_the_c_locale(rt.init(tmp_path / "Zoë"), "run", PYTHONUTF8="0")
    assert (finished.returncode, "PYTHONUTF8=1" in finished.stderr) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, paths are always Unicode")
def test_a_file_of_traces_can_have_any_name(starter):
    (starter.root / "calls").mkdir()
    write_traces(starter.root / "calls" / os.fsdecode("août.jsonl".encode("latin-1")), range(2))
    assert starter.import_traces("calls").conversations.height == 2


def test_any_result_of_a_query_can_be_printed(cli, starter):
    query = "select 1 as a, 2 as a, [interval 1 day] as b, union_value(n := 3) as c, 4::variant as d"
    assert cli(starter, "sql", query, "--format", "json").rows == [
        {"a": 1, "a_1": 2, "b": "[1 day]", "c": "3", "d": "4"}
    ]
