import json
import shutil

import pytest

from runthrough.analyze.signoff import signoff_status
from runthrough.errors import InputError
from support.golden import CAREFUL, hire_shop, publish, write, write_scenarios
from support.model_project import LOOK_FIRST

NEVER = LOOK_FIRST | {"id": "never", "tool": "hang_up"}


def import_a_hasty_call(project):
    call = {"id": "1", "type": "function", "function": {"name": "return_deposit", "arguments": '{"hire_id": "H1"}'}}
    messages = [
        {"role": "user", "content": "My deposit."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "returned"},
        {"role": "assistant", "content": "Done."},
    ]
    write(project, "week.json", [{"id": "c1", "messages": messages}])
    project.import_traces(project.root / "week.json")


def test_kept_in_every_rehearsal_and_broken_in_production_comes_first_with_its_failure(tmp_path, cli):
    project = hire_shop(tmp_path, rules=[NEVER, LOOK_FIRST])
    project.rehearse(CAREFUL, k=2)
    project.rehearse("scripted:hasty", careless=True)
    import_a_hasty_call(project)
    card = project.scorecard()
    assert card.frame.select("rule_id", "finding", "rehearsal_checked", "production_broken", "failure_id").rows() == [
        ("look-first", "broken_only_in_production", 2, 1, "rule-look-first"),
        ("never", "not_checked", 0, 0, None),
    ]
    assert sorted(card.over_time.select("origin", "checked", "broken").rows()) == [
        ("production", 1, 1),
        ("rehearsal", 2, 0),
    ]
    assert "traces replay rule-look-first" in cli(project, "scorecard").out
    assert "Kept in every rehearsal" in card._repr_html_()
    project.rehearse("scripted:hasty")
    assert project.scorecard().frame["finding"][0] == "broken_in_both"


def test_a_rule_that_no_rehearsal_checked_is_not_called_kept(tmp_path):
    project = hire_shop(tmp_path)
    import_a_hasty_call(project)
    assert project.scorecard().frame["finding"].item() == "broken_in_production_not_rehearsed"


def replace_in(name, old, new):
    return lambda project: write(project, name, (project.root / name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        (publish, []),
        (lambda project: project.run().regrade(), []),
        (lambda project: shutil.rmtree(project.root / "data"), []),
        (replace_in("agents.py", "Done.", "Sent."), ["agent"]),
        (replace_in("agents.py", "def careful", "def broken("), ["agent"]),
        (replace_in("procedure.md", "Never", "Always"), ["procedure"]),
        (replace_in("rules.yaml", "is not null", "is null"), ["rules"]),
        (lambda project: write_scenarios(project, {"expect": []}), ["scenarios"]),
        (replace_in("hires.csv", "50", "60"), ["records"]),
    ],
)
def test_a_signoff_says_what_has_changed_since(tmp_path, edit, changed):
    project = hire_shop(tmp_path)
    project.rehearse(CAREFUL)
    project.signoff("Ada", "Operations")
    edit(project)
    assert project.signoffs.select("holds", "changed").rows() == [(not changed, changed)]


def test_a_signoff_keeps_its_open_items_and_belongs_to_one_run(tmp_path, cli):
    project = hire_shop(tmp_path, rules=[LOOK_FIRST, NEVER])
    run = project.rehearse(CAREFUL, name="go")
    assert cli(project, "signoff", "--name", "Ada").code == 2
    assert cli(project, "signoff", "--name", "Ada", "--role", "Operations", "--date", "2001-01-01").code == 2
    assert cli(project, "signoff", "--name", "Ada", "--role", "Operations").code == 0
    [signed] = signoff_status(project.spec, project.store, run.folder)
    assert ("not_checked", "never") in [(item["kind"], item["subject"]) for item in signed.open_items]
    shutil.rmtree(project.root / "data")
    assert signoff_status(project.spec, project.store, project.rehearse(CAREFUL, name="go").folder) == []
    with pytest.raises(InputError, match="careless"):
        project.signoff("Ada", "Operations", run=project.rehearse("scripted:hasty", careless=True))
    write(project, signed.file, json.loads((tmp_path / signed.file).read_text()) | {"open_items": []})
    assert signed.file in cli(project, "signoff").err
