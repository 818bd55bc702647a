import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from runthrough import InputError
from runthrough.spec.edit import REMOVED, Change, add_items, edit, edited_files, remove_item, set_field
from runthrough.spec.folder import Spec
from runthrough.spec.yaml import Place, read_yaml

RULES = """# Ours
rules:
  - id: first  # the oldest
    text: One.
    source: {asked: Ann}
    state: awaiting_review
    each: message
    must: >
      length(text) > 0

  # Added in May
  - id: second
    text: Two.
    source: {asked: Bo}
    each: message
    must: length(text) > 1
"""


def project(folder, text=RULES):
    (folder / "runthrough.yaml").write_text("name: x\n")
    (folder / "rules.yaml").write_bytes(text.encode())
    return Spec(folder).rules


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_field_changes(tmp_path, newline):
    first, second = project(tmp_path, RULES.replace("\n", newline))
    set_field(tmp_path, first.place.at("must"), "length(text) > 9")
    set_field(tmp_path, second.place.at("severity"), "low")
    remove_item(tmp_path, first.place.at("state"))
    wanted = RULES.replace(">\n      length(text) > 0", "length(text) > 9").replace("    state: awaiting_review\n", "")
    assert (tmp_path / "rules.yaml").read_bytes().decode() == f"{wanted}    severity: low\n".replace("\n", newline)


def test_removing_an_item_keeps_the_comments_around_it(tmp_path):
    remove_item(tmp_path, project(tmp_path)[0].place)
    assert (tmp_path / "rules.yaml").read_text() == "# Ours\nrules:\n" + RULES[RULES.index("\n  # Added") :]


def test_several_removals_name_the_places_as_they_were(tmp_path):
    edit(tmp_path, [Change(rule.place, REMOVED) for rule in project(tmp_path)])
    assert Spec(tmp_path).rules == []


def test_an_edit_that_would_not_load_changes_nothing(tmp_path):
    first, second = project(tmp_path)
    with pytest.raises(InputError, match="severity"):
        edit(tmp_path, [Change(first.place.at("text"), "New."), Change(second.place.at("severity"), "huge")])
    assert (tmp_path / "rules.yaml").read_text() == RULES


def test_waivers_go_beside_the_rules(tmp_path):
    project(tmp_path)
    add_items(tmp_path, {"waived": [{"quote": "Hello.", "reason": "a greeting"}]}, own_file="x")
    assert [waiver.quote for waiver in Spec(tmp_path).waived] == ["Hello."]


WORDS = st.sampled_from(["a", "two words", "no", "007", "x: y", "# not a comment", "line\nbreak", "é", "-"])
VALUES = st.recursive(
    WORDS | st.integers(0, 9) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(VALUES, min_size=1, max_size=3), VALUES | st.just(REMOVED), st.sampled_from([False, None, True]), st.data()
)
def test_any_place_in_any_style_can_be_changed(tmp_path_factory, items, value, flow, data):
    folder = tmp_path_factory.mktemp("edit")
    file = folder / "x.yaml"
    file.write_text(yaml.safe_dump(json.loads(json.dumps({"items": items})), default_flow_style=flow))
    wanted = read_yaml(file, label="x")[0]
    steps = data.draw(st.sampled_from([steps for steps in read_yaml(file, label="x")[1].lines if len(steps) > 1]))
    holder = wanted
    for step in steps[:-1]:
        holder = holder[step]
    holder.pop(steps[-1]) if value is REMOVED else holder.__setitem__(steps[-1], value)
    file.write_text(edited_files(folder, [Change(Place("x.yaml", steps=steps), value)])[file], encoding="utf-8")
    assert read_yaml(file, label="x")[0] == wanted
