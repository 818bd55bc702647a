import json
import shutil
from xml.etree import ElementTree

import pytest

from runthrough.analyze.signoff import signoff_status
from runthrough.errors import InputError
from runthrough.spec.edit import set_field
from support.golden import CAREFUL, SCENARIO, hire_shop, publish, write, write_scenarios
from support.model_project import LOOK_FIRST
from support.stand_in import StandIn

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


def test_a_stale_run_is_not_signed_scored_or_given_to_ci_as_current(tmp_path, cli):
    project = hire_shop(tmp_path)
    project.rehearse(CAREFUL)
    replace_in("agents.py", "on its way", "coming")(project)

    def says_so():
        project.write_for_ci(junit=tmp_path / "j.xml", markdown=tmp_path / "s.md")
        card, top = project.scorecard(), ElementTree.parse(tmp_path / "j.xml").getroot()
        texts = repr(card), card._repr_html_(), (tmp_path / "s.md").read_text(), (tmp_path / "j.xml").read_text()
        signing = cli(project, "signoff", "--name", "Ada", "--role", "Operations")
        said = {"Changed since: the agent." in text for text in (*texts, signing.err)}
        return said | {card.frame["rehearsal_stale"].item(), top.get("errors") == "1", project.signoffs.is_empty()}

    assert says_so() == {True}
    project.redo()
    assert says_so() == {False}


def test_files_for_ci_go_by_todays_rules_and_through_a_link(tmp_path):
    project = hire_shop(tmp_path)
    project.rehearse(CAREFUL)
    replace_in("rules.yaml", "is not null", "is null")(project)
    (tmp_path / "link").symlink_to(tmp_path / "s.md")
    project.write_for_ci(markdown=tmp_path / "link")
    assert "Broken: look-first" in (tmp_path / "s.md").read_text()


def test_the_scorecard_is_of_the_agent_as_it_is_when_a_change_was_taken_back(tmp_path):
    project = hire_shop(tmp_path)
    project.rehearse(CAREFUL, name="before")
    replace_in("agents.py", "on its way", "coming")(project)
    project.rehearse(CAREFUL, name="tried")
    replace_in("agents.py", "coming", "on its way")(project)
    assert [run.run_id for run in project.scorecard().rehearsals] == ["before"]


def test_a_signoff_follows_its_suite_and_its_models_params(tmp_path, monkeypatch):
    project = hire_shop(tmp_path)
    write(project, "suites.yaml", "suites: [{name: smoke, scenarios: [{id: deposit, weight: 1}]}]")
    with StandIn() as server:
        server.point_openai_here(monkeypatch)
        project.rehearse("openai/desk", suite="smoke")
    assert project.signoff("Ada", "Operations").holds
    replace_in("suites.yaml", "weight: 1", "weight: 2")(project)
    assert project.signoffs["changed"].to_list() == [["scenarios"]]
    set_field(project.root, project.spec.config.place.at("models"), {"openai/desk": {"params": {"temperature": 2}}})
    assert project.signoffs["changed"].to_list() == [["agent", "scenarios"]]


def test_versions_with_other_references_to_match_are_not_compared(tmp_path):
    project = hire_shop(tmp_path)
    for name, reference in ("wrong", SCENARIO["reference"][:2]), ("right", SCENARIO["reference"]):
        write_scenarios(project, {"expect": [{"same_as": "reference"}], "reference": reference})
        publish(project)
        project.rehearse(CAREFUL, name=name)
    with pytest.raises(InputError, match="share no version"):
        project.compare("wrong", "right")


def test_a_comparison_names_a_clock_that_differs(tmp_path):
    project = hire_shop(tmp_path)
    project.rehearse(CAREFUL, name="then")
    set_field(project.root, project.spec.config.place.at("now"), "2030-01-01T09:00:00")
    assert project.compare("then", project.rehearse(CAREFUL)).also_changed == ["clock"]
