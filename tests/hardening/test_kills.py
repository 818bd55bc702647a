"""`kill -9` at seeded points of each kind of write. EVERY_KILL=1 tries every point."""

import os
import random
import shutil
import signal

import pytest

import runthrough as rt
from support.hardship import apply, command, run
from support.library import write_traces, written


def killed_copies(project, action, *arguments, tries=3):
    """Copies of the project, in each of which the action was killed before another of its changes to the disk."""

    def copy(name):
        return shutil.copytree(project.root, project.root.with_name(name))

    whole = run(action, copy("whole"), *arguments)
    assert whole.code == 0, whole.said
    points = range(1, whole.steps + 1)
    for point in points if os.environ.get("EVERY_KILL") else random.Random(1).sample(points, tries):
        root = copy(f"killed at {point}")
        ended = run(action, root, *arguments, kill_at=point)
        assert ended.code == -signal.SIGKILL, ended.said
        yield rt.open(root)


def test_a_killed_run_keeps_what_finished_and_resumes(starter):
    starter.rehearse(name="earlier")
    for project in killed_copies(starter, command, "run", "-k", "2", "--name", "cut", tries=4):
        assert project.run("earlier").results["outcome"].to_list() == ["passed"] * 2
        finished = set(project.sql("from conversations where run_id = 'cut'")["conversation_id"])
        again = project.resume("cut") if "cut" in project.runs["run_id"] else project.rehearse(k=2, name="cut")
        assert again.results["outcome"].to_list() == ["passed"] * 4
        assert finished <= set(again.conversations["conversation_id"])
        assert again.conversations.height == 4
        assert not list(project.store.path.rglob(".writing-*/"))


def test_a_killed_import_is_all_there_or_not_at_all(starter, tmp_path):
    starter.import_traces(write_traces(tmp_path / "monday.jsonl", range(2)))
    tuesday = write_traces(tmp_path / "tuesday.jsonl", range(2, 6))
    for project in killed_copies(starter, command, "traces", "import", tuesday):
        assert project.sql("select count(distinct conversation_id) from scores").item() in (2, 6)
        project.import_traces(tuesday)
        assert project.sql("from conversations").height == 6
        assert project.sql("from scores where verdict = 'broken'").height == 3
        assert not list(project.store.path.rglob(".writing-*/"))


def test_a_killed_edit_is_all_there_or_not_at_all(starter):
    edits = [
        {"kind": "add_rule", "id": "no-l3", "asked": "Never L3.", "tool": "renew", "must": "args.loan_id != 'L3'"},
        {"kind": "add_record", "records": "loans", "key": "L3", "values": {"title": "Knots", "renewals": 0}},
    ]
    for project in killed_copies(starter, apply, edits):
        if not project.sql("from edits").height:
            assert written(project.root) == written(starter.root)
            project.apply(edits)
        assert written(project.root) == written(starter.root.with_name("whole"))
        project.undo()
        assert written(project.root) == written(starter.root)


@pytest.fixture
def bundle(starter, tmp_path):
    starter.export_bundle(tmp_path / "loans.zip")
    return tmp_path / "loans.zip"


def test_a_killed_bundle_import_is_all_there_or_not_at_all(bundle, tmp_path):
    (root := tmp_path / "empty").mkdir()
    (root / "runthrough.yaml").write_text("name: Empty\n", "utf-8")
    for project in killed_copies(rt.open(root), command, "bundle", "import", bundle, tries=6):
        assert written(project.root) in (written(root), written(tmp_path / "whole"))
        project.import_bundle(bundle)
        assert written(project.root) == written(tmp_path / "whole")
