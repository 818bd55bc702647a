import pytest

import runthrough as rt
from runthrough.shape import edits
from support.changing import SHOP, files_of, killed, rewrite
from support.golden import publish

ACROSS_FILES = [
    {"kind": "remove_rule", "id": "limit"},
    {"kind": "retire_scenario", "id": "ping"},
    {"kind": "change_record", "records": "orders", "key": "A1", "values": {"paid": 45}},
]


@pytest.fixture
def shop(make_project):
    return make_project(SHOP)


def own(project):
    return {path: held for path, held in files_of(project).items() if not path.startswith("environments/")}


def test_undo_goes_back_one_apply_at_a_time_and_is_logged(shop, cli):
    first = files_of(shop)
    shop.apply(ACROSS_FILES)
    second = files_of(shop)
    shop.apply(edits.RemoveRule(id="not-blocked"))
    assert "not-blocked" in cli(shop, "undo").out and files_of(shop) == second
    shop.undo()
    assert files_of(shop) == first
    code, _, err = cli(shop, "undo")
    assert code == 2 and "nothing to undo" in err
    logged = shop.sql("select action, undoes, undone from edits order by edit_id").rows()
    assert logged == [("apply", None, True), ("apply", None, True), ("undo", 2, False), ("undo", 1, False)]


def test_undo_does_not_overwrite_an_edit_by_hand(shop):
    shop.apply(ACROSS_FILES)
    rewrite(shop, "orders.csv", "desk", "table")
    edited = files_of(shop)
    with pytest.raises(rt.InputError, match=r"later changes to orders\.csv"):
        shop.undo()
    assert files_of(shop) == edited


@pytest.mark.parametrize("at", [".pending", "orders.csv", "000001"])
def test_an_apply_that_is_killed_halfway_is_taken_back(shop, at):
    before = files_of(shop)
    assert killed(shop, f"project.apply({ACROSS_FILES})", at_file=at)
    assert rt.open(shop.root).edits.is_empty() and files_of(shop) == before
    assert shop.apply(ACROSS_FILES).edit_id == 1


def test_environments_switch_back_and_forth(shop, cli):
    plain = own(shop)
    assert cli(shop, "env", "save", "plain").code == 0
    shop.apply([ACROSS_FILES[2], edits.SetMode(tool="ping", mode="live")])
    rewrite(shop, "runthrough.yaml", "2026-03-10", "2026-12-24")
    (shop.root / "suites.yaml").write_text("suites: [{name: smoke, scenarios: [ping]}]")
    busy = own(shop)
    shop.save_env("busy")
    assert cli(shop, "env", "use", "plain").code == 0
    assert shop.spec.config.now.month == 3
    assert own(shop).keys() - plain.keys() == {"history/tools.yaml"}
    assert all(own(shop)[path] == held for path, held in plain.items() if path != "runthrough.yaml")
    shop.use_env("busy")
    assert shop.spec.config.now.month == 12
    assert all(own(shop)[path] == held for path, held in busy.items() if path != "runthrough.yaml")
    assert shop.environments.select("name", "in_use").rows() == [("busy", True), ("plain", False)]


def test_unsaved_work_is_never_lost(shop):
    shop.save_env("plain")
    rewrite(shop, "scenarios.yaml", "scenarios:", "scenarios: [ half typed")
    rewrite(shop, "rules.yaml", "<= 200", "<= 100")
    unsaved = own(shop)
    assert "unsaved-1" in shop.use_env("plain").notes[0]
    assert len(shop.spec.scenarios) == 9 and shop.spec.rules[0].must.endswith("100")
    shop.use_env("unsaved-1")
    assert own(shop) == unsaved


def test_saving_over_a_name_keeps_what_it_held(shop):
    before = own(shop)
    shop.save_env("plain")
    rewrite(shop, "orders.csv", "desk", "table")
    shop.save_env("plain")
    shop.use_env("plain-earlier-1")
    assert own(shop) == before


@pytest.mark.parametrize(("verb", "name"), [("save", "../up"), ("save", ""), ("use", "nowhere")])
def test_a_bad_name_changes_nothing(shop, cli, verb, name):
    before = files_of(shop)
    assert cli(shop, "env", verb, name).code == 2 and files_of(shop) == before


@pytest.mark.parametrize("lost", ["000002/edits.parquet", "000002/0.before", "000002/files.json", "000001"])
def test_undo_refuses_a_log_that_has_lost_a_file(shop, cli, lost):
    shop.apply(edits.RemoveRule(id="limit"))
    shop.apply(edits.RemoveRule(id="not-blocked"))
    before = files_of(shop)
    (shop.root / "data/edits" / lost).rename(shop.root / "data/lost")
    code, _, err = cli(shop, "undo")
    assert code == 2 and lost in err and "is missing" in err
    assert files_of(shop) == before


def test_undo_never_restores_a_damaged_copy(shop, cli):
    shop.apply(edits.RemoveRule(id="limit"))
    before = files_of(shop)
    (shop.root / "data/edits/000001/0.before").write_text("")
    assert cli(shop, "undo").code == 2 and files_of(shop) == before


def test_saving_or_using_what_is_so_already_leaves_nothing_to_undo(shop):
    for step in shop.save_env, shop.save_env, shop.use_env:
        step("calm")
    shop.undo()
    assert shop.environments.is_empty()


def test_a_published_version_holds_on_to_its_rules_and_its_records(shop):
    rewrite(shop, "scenarios.yaml", "opening: refund A1", "opening: refund A1\n    rules: [limit]")
    publish(shop, "kettle")
    assert "kettle@1 is published" in shop.preview(edits.RemoveRule(id="limit")).problem
    assert "published with: kettle" in shop.apply(ACROSS_FILES[2]).notes[0]
