"""A disk that fills up, and processes that share one project."""

import re

import pytest

import runthrough as rt
from support.hardship import apply, command, run, start
from support.library import write_traces, written


@pytest.mark.parametrize("file_bytes", [300, 3000])
def test_a_full_disk_gives_a_message_and_loses_nothing(starter, tmp_path, file_bytes):
    starter.rehearse(name="earlier")
    traces = write_traces(tmp_path / "calls.jsonl", range(4))
    for arguments in ["run", "-k", "20", "--name", "cut"], ["traces", "import", traces]:
        ended = run(command, starter.root, *arguments, file_bytes=file_bytes)
        assert (ended.code, bool(re.search("File too large|disk full", ended.said))) == (2, True), ended.said
    assert starter.run("earlier").results["outcome"].to_list() == ["passed"] * 2
    again = starter.resume("cut") if "cut" in starter.runs["run_id"] else starter.rehearse(k=20)
    assert again.results["outcome"].to_list() == ["passed"] * 40
    assert starter.import_traces(traces).conversations.height == 4


def test_a_full_disk_leaves_an_edit_unmade(starter):
    before = written(starter.root)
    edit = {"kind": "add_record", "records": "loans", "key": "L3", "values": {"renewals": 0}}
    assert "File too large" in run(apply, starter.root, [edit], file_bytes=2000).said
    assert written(rt.open(starter.root).root) == before
    assert starter.sql("from edits").is_empty()


def test_writers_and_a_reader_at_once(starter, tmp_path):
    files = [write_traces(tmp_path / f"{first}.jsonl", range(first, first + 6)) for first in (0, 4)]
    waits = [start(command, starter.root, "run", "-k", "10", "--name", name) for name in "ab"]
    waits += [start(command, starter.root, "traces", "import", file) for file in files]
    for _ in range(25):
        assert starter.sql("select conversation_id, rule_id from scores group by all having count(*) > 1").is_empty()
    ended = [wait() for wait in waits]
    assert [each.code for each in ended] == [0] * 4, ended
    assert starter.sql("select outcome, count(*) from results group by all").rows() == [("passed", 40)]
    assert starter.sql("from conversations where external_id like 'call-%'").height == 10
    assert starter.sql("from scores where verdict = 'broken'").height == 5


def test_a_folder_that_is_being_written_is_not_swept_away(starter):
    with starter.store.new_run("slow") as slow:
        (slow.path / "work").touch()
        starter.rehearse(name="quick")
        assert (slow.path / "work").exists()
