import shutil
import zipfile

import pytest

import runthrough as rt
from runthrough.author import bundle_archive
from runthrough.errors import InputError
from support.golden import CAREFUL, files_of, hire_shop, publish, states, write, write_scenarios
from support.model_project import LOOK_FIRST


def fresh(source, folder, config="name: Fresh  # ours\n"):
    folder.mkdir()
    for file in source.root.glob("*.py"):
        shutil.copy(file, folder)
    (folder / "runthrough.yaml").write_text(config)
    return rt.open(folder)


@pytest.fixture
def shop(tmp_path):
    project = hire_shop(tmp_path / "shop", files=["note.txt"])
    write(project, "note.txt", "Paid 50")
    publish(project)
    project.export_bundle(tmp_path / "b.zip")
    return project


def test_freight_gives_the_same_verdicts_in_a_fresh_project_with_the_same_tools(tmp_path):
    freight = rt.init(tmp_path / "freight", example="freight")
    publish(freight, *(scenario.id for scenario in freight.spec.scenarios[::2]))
    freight.export_bundle(tmp_path / "b.zip")
    other = fresh(freight, tmp_path / "other")
    other.import_bundle(tmp_path / "b.zip")
    verdicts = "select scenario_id, version, state, outcome, rule_id, verdict from results join scores "
    verdicts += "using (conversation_id) order by all"
    ours, theirs = (project.rehearse("scripted:naive").sql(verdicts) for project in (freight, other))
    assert ours.equals(theirs)
    assert {"kept", "broken"} <= set(ours["verdict"])


@pytest.mark.parametrize(
    "config",
    ["name: Fresh  # ours", '{"name": "Fresh"}', "name: F\r\nrecords:\r\n    # ours\r\n    bikes: {key: id}\r\n"],
)
def test_importing_keeps_what_was_there_and_twice_changes_nothing(tmp_path, shop, config):
    other = fresh(shop, tmp_path / "other", config)
    other.import_bundle(tmp_path / "b.zip")
    before = files_of(other.root)
    assert (b"# ours" in before["runthrough.yaml"]) == ("# ours" in config)
    assert set(other.import_bundle(tmp_path / "b.zip")["status"]) == {"unchanged"}
    assert files_of(other.root) == before
    # A table of the project's own makes its world another, in which the YAML is a new draft.
    assert states(other) == [(1, "published"), *[(2, "draft")] * ("bikes" in config)]
    assert other.rehearse(CAREFUL).results["outcome"].to_list() == ["passed"]


def test_every_conflict_is_named_and_nothing_is_overwritten(tmp_path, shop, cli):
    other = hire_shop(tmp_path / "other", opening="Hello.", rules=[LOOK_FIRST | {"severity": "low"}])
    publish(other)
    write(other, "note.txt", "Ours")
    before = files_of(other.root)
    refused = cli(other, "bundle", "import", tmp_path / "b.zip")
    assert refused.code == 2
    for named in 'scenario "deposit"', 'rule "look-first"', "another history", "note.txt":
        assert named in refused.err
    assert files_of(other.root) == before


def test_other_records_are_a_conflict_only_for_a_draft(tmp_path, shop):
    other = hire_shop(tmp_path / "other")
    write_scenarios(other)
    write(other, "hires.csv", "hire_id,held,excess\nH7,1,1\n")
    write_scenarios(shop, {"opening": "Hello."})
    shop.export_bundle(tmp_path / "draft.zip")
    with pytest.raises(InputError, match='records "hires" differ'):
        other.import_bundle(tmp_path / "draft.zip")
    other.import_bundle(tmp_path / "b.zip")
    assert other.rehearse(CAREFUL).results.select("version", "outcome").rows() == [(1, "passed")]


def with_rule(files, python):
    rule = f"rules:\n- {{id: r, text: t, source: {{asked: us}}, python: '{python}'}}\n"
    return files | {"rules.yaml": rule.encode()}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda files: files | {"../out.txt": b"x"}, "not a plain path"),
        (lambda files: files | {".git/config": b"x"}, "not a plain path"),
        (lambda files: files | {"extra.py": b"x"}, "none of its scenarios"),
        (lambda files: files | {"runthrough.yaml": b"{name: x, procedure: a.py}", "a.py": b"x"}, "only documents"),
        (lambda files: files | {"runthrough.yaml": b"{name: x, procedure: ../shop/note.txt}"}, "inside the project"),
        (lambda files: files | {"versions/scenarios/deposit/1.json": b"{}"}, "has been changed"),
        (lambda files: files | {"scenarios.yaml": b"scenarios: 3"}, "should be a list"),
        (lambda files: with_rule(files, "json:dumps"), "needs json.py"),
    ],
)
def test_a_bundle_that_holds_what_it_should_not_is_refused_whole(tmp_path, shop, change, message):
    files = change(bundle_archive.unpack(tmp_path / "b.zip"))
    (tmp_path / "b.zip").write_bytes(bundle_archive.pack(files, project="x"))
    other = fresh(shop, tmp_path / "other")
    before = files_of(tmp_path)
    with pytest.raises(InputError, match=message):
        other.import_bundle(tmp_path / "b.zip")
    assert files_of(tmp_path) == before


def test_a_damaged_or_oversized_bundle_is_refused(tmp_path, shop, monkeypatch):
    other, good, bad = fresh(shop, tmp_path / "other"), tmp_path / "b.zip", tmp_path / "bad.zip"
    monkeypatch.setattr(bundle_archive, "MAX_MB", 1)
    for content, message in (b"Paid 60", r"note\.txt.* does not match"), (b"0" * 2**21, "limit of 1 MB"):
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in source.namelist():
                copy.writestr(name, content if name == "note.txt" else source.read(name))
        with pytest.raises(InputError, match=message):
            other.import_bundle(bad)
    bad.write_bytes(good.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        other.import_bundle(bad)
    assert not other.spec.scenarios


def test_importing_loads_no_code(tmp_path, shop):
    other = fresh(shop, tmp_path / "other")
    write(other, "tools.py", "raise SystemExit")
    assert "added" in other.import_bundle(tmp_path / "b.zip")["status"]


def test_exporting_replaces_a_bundle_and_no_other_zip_file(shop, tmp_path):
    shop.export_bundle(tmp_path / "b.zip")
    with zipfile.ZipFile(book := tmp_path / "hires.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    before = book.read_bytes()
    with pytest.raises(InputError, match="not a bundle"):
        shop.export_bundle(book)
    assert book.read_bytes() == before
