"""A stored file that is damaged, missing or of a later format is named, and never changes an answer."""

import random
import shutil

import polars as pl
import pytest

import runthrough as rt
from runthrough.store import table
from support.library import write_traces

COMMANDS = ["coverage"], ["traces", "failures"], ["scorecard"], ["regrade"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    project = rt.init(tmp_path_factory.mktemp("whole"))
    project.rehearse(name="rehearsed")
    project.import_traces(write_traces(project.root / "calls.jsonl", range(4)), name="imported")
    project.apply([{"kind": "add_record", "records": "loans", "key": "L3", "values": {"renewals": 0}}])
    return project


@pytest.fixture
def project(whole, tmp_path):
    return rt.open(shutil.copytree(whole.root, tmp_path / "copy"))


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    footer = int.from_bytes(content[-8:-4], "little") + 8
    content[random.Random(file.name).randrange(len(content) - footer)] ^= 1
    file.write_bytes(content)


def cut_the_footer(file):
    file.write_bytes(file.read_bytes()[:-20])


def remove(file):
    file.unlink()


@pytest.mark.parametrize("damage", [flip_a_bit, cut_the_footer, remove])
def test_a_query_names_the_damaged_file_of_any_table(project, damage):
    tables = set(project.sql("show tables")["name"])
    files = [file for file in project.store.path.rglob("*.parquet") if file.stem in tables]
    assert {file.stem for file in files} >= {"runs", "conversations", "events", "checks", "scores", "results", "edits"}
    for file in files:
        aside = file.rename(file.with_suffix(".aside"))
        damage(type(file)(shutil.copyfile(aside, file)))
        with pytest.raises(rt.InputError, match=r"is (damaged|missing)") as refusal:
            project.sql(f"select count(*) from {file.stem}")
        assert str(file) in str(refusal.value)
        aside.replace(file)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_command_names_damaged_events(cli, project, command):
    for file in project.store.path.rglob("events.parquet"):
        flip_a_bit(file)
    for file in project.store.path.rglob("results.parquet"):
        flip_a_bit(file)
    finished = cli(project, *command)
    assert finished.code == 2
    assert ".parquet is damaged" in finished.err


def test_a_damaged_summary_of_failures_is_worked_out_again(project):
    before, stored = project.failures().frame, set(project.store.path.rglob("*.parquet"))
    worked_out = [file for file in stored if not (file.parent / "files.txt").exists() or "occurrences" in file.name]
    assert worked_out
    for file in worked_out:
        flip_a_bit(file)
    assert project.failures().frame.equals(before)


def test_data_of_a_later_format_is_refused(cli, project, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(table, "FORMAT_VERSION", table.FORMAT_VERSION + 1)
        file = project.store.path / "runs" / "imported" / "runs.parquet"
        table.Table("runs", "", run_id=table.required("text", "")).write(pl.DataFrame({"run_id": ["imported"]}), file)
    for command in *COMMANDS, ["sql", "from runs"]:
        finished = cli(project, *command)
        assert (finished.code, "has data format 2" in finished.err) == (2, True), command


@pytest.mark.parametrize("command", [["regrade"], ["coverage"], ["sql", "from events"]])
def test_a_part_that_is_gone_is_named(cli, project, command):
    run = project.run().folder
    shutil.rmtree(run.parts()[-1].path)
    finished = cli(project, *command)
    assert finished.code == 2 and str(run.path / "parts") in finished.err
