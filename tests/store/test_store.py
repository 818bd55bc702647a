import subprocess
import sys

import polars as pl
import pytest
from pandera.errors import SchemaError

import runthrough as rt
from runthrough.store.grade_tables import CHECKS
from runthrough.store.views import RUN_TABLES
from support.grading import edit


def test_every_file_is_plain_parquet_that_meets_its_schema(starter):
    run = starter.rehearse()
    for table in RUN_TABLES:
        [file] = run.folder.files(table)
        table.schema.validate(pl.read_parquet(file))
        assert pl.read_parquet_metadata(file)["runthrough.format"] == "1"


def test_a_write_that_fails_leaves_the_last_grading_as_it_was(starter):
    run = starter.rehearse()
    before = run.checks
    with pytest.raises(SchemaError), run.folder.new_grading() as grading:
        grading.write(CHECKS, before)
        grading.write(CHECKS, before.with_columns(verdict=pl.lit("probably")))
    assert run.checks.equals(before)
    assert len(list((run.folder.path / "gradings").iterdir())) == 1


def test_regrade_plays_nothing_and_uses_the_runs_own_records(starter):
    run = starter.rehearse()
    (starter.root / "agents.py").unlink()
    edit(starter, "loans.csv", "Tide Tables,0", "Tide Tables,7")
    assert run.regrade().summary.scenarios_passed == 2
    edit(starter, "rules.yaml", "renewals < 2", "renewals < 0")
    assert run.regrade().results["outcome"].to_list() == ["failed", "passed"]
    assert starter.sql("select count(*) from checks").item() == 2
    assert len(list((run.folder.path / "gradings").iterdir())) == 3


def test_a_damaged_or_newer_file_is_named(starter):
    [file] = starter.rehearse().folder.files(CHECKS)
    pl.read_parquet(file.read_bytes()).write_parquet(file, metadata={"runthrough.format": "2"})
    with pytest.raises(rt.InputError, match=r"checks\.parquet has data format 2"):
        starter.sql("from checks")
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(rt.InputError, match=r"checks\.parquet is damaged"):
        starter.sql("from checks")


def test_two_processes_write_at_once(starter):
    command = [sys.executable, "-m", "runthrough", "run", "--project", starter.root, "-k", "50", "--name"]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in ("a", "b", "b")]
    assert sorted(writer.wait() for writer in writers) == [0, 0, 2]
    assert starter.sql("select run_id, count(*) from results group by all order by all").rows() == [
        ("a", 100),
        ("b", 100),
    ]


def test_a_folder_with_spaces_accents_and_brackets_works(tmp_path):
    project = rt.init(tmp_path / "Bibliothèque [l'été] a=1")
    assert project.rehearse(name="première passe").summary.scenarios_passed == 2


def test_files_of_one_table_are_matched_by_column_name(starter):
    starter.rehearse(name="a")
    later = starter.rehearse(name="b")
    wanted = starter.sql("from checks order by all")
    [file] = later.folder.files(CHECKS)
    rows = pl.read_parquet(file)
    rows.select(*reversed(rows.columns), note=pl.lit("added")).write_parquet(file)
    found = starter.sql(f"select {', '.join(wanted.columns)}, note from checks order by all")
    assert found.drop("note").equals(wanted) and found["note"].count() == rows.height
