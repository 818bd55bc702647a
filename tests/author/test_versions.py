import json
import shutil

import pytest

import runthrough as rt
from runthrough.errors import InputError
from runthrough.rehearse import rehearsal
from support.golden import CAREFUL, REFERENCE, files_of, hire_shop, publish, states, write, write_scenarios

IMPOSSIBLE = {"expect": [{"says": "unicorn"}]}


def played(run):
    return run.results.select("version", "state", "outcome").rows()


def test_a_project_that_never_publishes_has_no_ceremony(tmp_path):
    project = hire_shop(tmp_path)
    assert played(project.rehearse(CAREFUL)) == [(1, "draft", "passed")]
    assert not (tmp_path / "versions").exists()


def test_a_version_moves_one_step_at_a_time_and_each_move_is_recorded(tmp_path, cli):
    project = hire_shop(tmp_path)
    steps = [("published", 2), ("validating", 0), ("draft", 0), ("validating", 0), ("awaiting_review", 0)]
    steps += [("draft", 2), ("published", 0), ("awaiting_review", 2), ("archived", 0), ("published", 2), ("gone", 2)]
    for state, code in steps:
        assert cli(project, "scenarios", "move", "deposit", state, "--by", "Ada").code == code, state
    assert project.sql("select state, moved_by from moves").rows() == [(s, "Ada") for s, code in steps if not code]
    [row] = cli(project, "scenarios", "list", "--format", "json").rows
    assert (row["scenario_id"], row["version"], row["state"]) == ("deposit", 1, "archived")
    assert "archived" in cli(project, "run", "--agent", CAREFUL).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reference": []}, "no reference"),
        ({"reference": REFERENCE[1:]}, "step 2 of the reference .* breaks look-first"),
        (IMPOSSIBLE, "misses expectation 1"),
        ({"expect": [], "reference": [{"say": "No."}, {"say": "No."}]}, "noop"),
        ({"requires": ["get_hires"]}, 'Did you mean "get_hire"'),
        ({"expect": [{"records": "hires", "must": "held = 0"}, {"judge": "It is polite."}]}, "ungraded .*--judge"),
    ],
)
def test_validating_refuses(tmp_path, change, message):
    project = hire_shop(tmp_path, **change)
    with pytest.raises(InputError, match=message):
        project.move("deposit", "validating")
    assert states(project) == [(1, "draft")]


def test_publishing_validates_again_and_an_edit_sends_a_version_back_to_draft(tmp_path):
    project = hire_shop(tmp_path)
    project.move("deposit", "validating")
    project.move("deposit", "awaiting_review")
    write(project, "tools.py", (tmp_path / "tools.py").read_text().replace('["held"] = 0', '["held"] = 1'))
    with pytest.raises(InputError, match="misses expectation"):
        project.move("deposit", "published")
    write_scenarios(project, {"opening": "Hello."})
    assert states(project) == [(1, "draft")]


def test_after_any_edit_the_published_version_runs_as_it_was_in_a_fresh_clone(tmp_path):
    project = hire_shop(tmp_path / "shop", files=["receipt.txt"])
    write(project, "receipt.txt", "Paid 50\n")
    publish(project)
    said = project.rehearse("scripted:echo").events.filter(kind="agent")["text"].to_list()
    assert "Paid 50" in said[0]
    hire_shop(tmp_path / "shop", files=["receipt.txt"], config={"now": "2031-01-01T00:00:00"}, **IMPOSSIBLE)
    write(project, "hires.csv", "hire_id,held,excess\nH2,70,1\n")
    (project.root / "receipt.txt").unlink()
    shutil.copytree(project.root, tmp_path / "clone", ignore=shutil.ignore_patterns("data", "reports"))
    for file in (tmp_path / "clone").rglob("*.*"):  # as git checks it out on Windows
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    clone = rt.open(tmp_path / "clone")
    assert states(clone) == [(1, "published"), (2, "draft")]
    assert clone.rehearse("scripted:echo").events.filter(kind="agent")["text"].to_list() == said
    run = clone.rehearse(CAREFUL)
    assert played(run) == played(run.regrade()) == [(1, "published", "passed")]
    assert "deposit@2" in repr(run)


def test_one_run_grades_each_version_in_its_own_world(tmp_path):
    rule = {"id": "held", "text": "x", "source": {"asked": "us"}, "tool": "return_deposit"}
    rule |= {
        "with": {"hire": {"record": "hires", "key": "args.hire_id"}},
        "must": "hire.held = 50 and year(now) = 2026",
    }
    same = {"expect": [{"same_as": "reference"}, {"records": "hires", "must": "excess = 375"}]}
    project = hire_shop(tmp_path, rules=[rule], **same)
    publish(project)
    hire_shop(tmp_path, rules=[rule], config={"now": "2031-01-01T00:00:00"})
    write(project, "hires.csv", "hire_id,held,excess\nH1,70,1\n")
    write_scenarios(project, same, same | {"id": "twin"})
    assert played(project.rehearse(CAREFUL)) == [(1, "published", "passed"), (1, "draft", "failed")]
    assert played(project.rehearse(CAREFUL, drafts=True))[0] == (2, "draft", "failed")


def test_a_run_is_never_regraded_by_another_version(tmp_path):
    project = hire_shop(tmp_path, **IMPOSSIBLE)
    run = project.rehearse(CAREFUL)
    write_scenarios(project, {})
    assert played(run.regrade()) == [(1, "draft", "passed")]
    publish(project)
    write_scenarios(project, IMPOSSIBLE)
    assert played(run.regrade()) == [(1, "draft", "passed")]


def test_identity_is_no_part_of_a_version_and_deleting_the_yaml_does_not_unpublish(tmp_path):
    project = hire_shop(tmp_path)
    publish(project)
    write_scenarios(project, {"name": "Deposit", "tags": ["money"], "domain": "hire", "description": "The usual."})
    assert states(project) == [(1, "published")]
    write_scenarios(project)
    assert played(project.rehearse(CAREFUL)) == [(1, "published", "passed")]


def test_an_older_version_can_be_named(tmp_path):
    project = hire_shop(tmp_path)
    publish(project)
    write_scenarios(project, IMPOSSIBLE)
    publish(project)
    assert played(project.rehearse(CAREFUL)) == [(2, "published", "failed")]
    assert played(project.rehearse(CAREFUL, scenarios="deposit@1")) == [(1, "published", "passed")]
    with pytest.raises(InputError, match="deposit@1 or deposit@2"):
        project.move("deposit", "archived")


@pytest.mark.parametrize("pattern", ["1.json", "hires.jsonl", "moves.jsonl"])
@pytest.mark.parametrize("how", ["edit", "delete"])
def test_a_tampered_frozen_file_is_refused_by_name(tmp_path, cli, pattern, how):
    project = hire_shop(tmp_path)
    publish(project)
    [file] = (tmp_path / "versions").rglob(pattern)
    edited = file.read_text().replace("held", "hold").replace('"published"', '"draft"')
    file.unlink() if how == "delete" else file.write_text(edited)
    refused = cli(project, "run", "--agent", CAREFUL)
    assert refused.code == 2
    assert file.relative_to(tmp_path).as_posix() in refused.err
    assert not project.store.folders()


def test_a_stopped_run_of_a_published_version_resumes_after_an_edit(tmp_path, monkeypatch):
    project = hire_shop(tmp_path)
    publish(project)
    with monkeypatch.context() as patched:
        patched.setattr(rehearsal.Rehearsal, "play", lambda *_: None)
        run = project.rehearse(CAREFUL, name="stopped")
    assert run.results.select("setup_result", "play_result", "grade_result").rows() == [("not_run",) * 3]
    write_scenarios(project, {"opening": "Hello."})
    assert played(project.resume("stopped")) == [(1, "published", "passed")]


def test_an_agent_without_the_required_access_is_blocked_at_set_up(tmp_path, cli):
    access = {"rehearsal": {"access": {CAREFUL: ["till"]}}}
    project = hire_shop(tmp_path, requires=["till", "get_hire"], config=access)
    project.move("deposit", "validating")
    phases = "outcome", "failure_kind", "setup_result", "play_result", "grade_result", "score"
    blocked = cli(project, "run", "--agent", "scripted:hasty", "--format", "json")
    assert blocked.code == 3
    assert [blocked.rows[0][name] for name in phases] == [
        "incomplete",
        "blocked",
        "blocked",
        "not_run",
        "not_run",
        None,
    ]
    run = project.rehearse(CAREFUL)
    assert run.results.select(phases).rows() == [("passed", None, "ok", "ok", "ok", 1.0)]
    [row] = json.loads((run.reports / "results.json").read_text())["results"]
    assert min(row[f"{phase}_seconds"] for phase in ("setup", "play", "grade")) > 0


def test_several_move_together_or_not_at_all(tmp_path):
    project = hire_shop(tmp_path)
    write_scenarios(project, {"id": "A/b"}, {"id": "a/B"}, {"id": "bad", "reference": []})
    before = files_of(tmp_path)
    with pytest.raises(InputError, match="bad"):
        project.move(["A/b", "bad"], "validating")
    assert files_of(tmp_path) == before
    publish(project, "A/b", "a/B")
    assert len({folder.name.lower() for folder in (tmp_path / "versions" / "scenarios").iterdir()}) == 2
