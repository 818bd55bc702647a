import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runthrough.errors import InputError
from runthrough.spec.edit import add_items
from runthrough.spec.folder import Spec

NEW = {"id": "new", "opening": "Hello:\nthere"}
RULE = {"id": "short", "text": "Be short.", "source": {"asked": "me"}, "each": "message", "must": "length(text) < 9"}


def project(root, **files):
    (root / "runthrough.yaml").write_text("name: Test")
    for stem, text in files.items():
        (root / f"{stem}.yaml").write_bytes(text.encode())
    return root


def holds_in_order(whole, part):
    letters = iter(whole)
    return all(letter in letters for letter in part)


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nscenarios:\n  - id: old  # why\n    opening: 'Hi'\n# the end",
        "scenarios:\n- id: old\n  opening: |\n    Hi\n\n    there\n",
        "scenarios:\n    -\n      id: old\n      opening: Hi",
        "\ufeffscenarios:\r\n  - {id: old, opening: Grüß dich}\r\n",
        "---\nscenarios: [{id: old, opening: Hi}]  # flow\n",
        '{"scenarios": [{"id": "old", "opening": "Hi"}]}',
    ],
)
def test_what_the_user_wrote_stays_byte_for_byte(tmp_path, text):
    before = Spec(project(tmp_path, scenarios=text)).scenarios[0].opening
    add_items(tmp_path, {"scenarios": [NEW]}, own_file="mine")
    after = (tmp_path / "scenarios.yaml").read_bytes().decode()
    assert [(each.id, each.opening) for each in Spec(tmp_path).scenarios] == [("old", before), ("new", NEW["opening"])]
    assert holds_in_order(after, text)
    assert after.count("\r\n") in (0, after.count("\n"))


@pytest.mark.parametrize("text", ["", "# none yet", "scenarios:", "scenarios: []  # none yet\n", "scenarios: null\n"])
def test_an_empty_list_is_filled(tmp_path, text):
    add_items(project(tmp_path, scenarios=text), {"scenarios": [NEW]}, own_file="mine")
    assert [each.id for each in Spec(tmp_path).scenarios] == ["new"]
    assert ("# none yet" in text) == ("# none yet" in (tmp_path / "scenarios.yaml").read_text())


def test_a_rule_goes_above_the_comment_of_the_next_key(tmp_path):
    old = "rules:\n  - {id: a, text: A, source: {asked: me}, each: message, must: true}\n"
    rest = "\n# Agreed with the desk\nwaived:\n  - {quote: Hi, reason: Background}\n"
    add_items(project(tmp_path, rules=old + rest), {"rules": [RULE]}, own_file="mine")
    after = (tmp_path / "rules.yaml").read_text()
    assert after.startswith(old) and after.endswith(rest)
    assert [rule.id for rule in Spec(tmp_path).rules] == ["a", "short"]


def test_a_folder_gets_a_file_of_its_own(tmp_path):
    (project(tmp_path) / "scenarios").mkdir()
    assert add_items(tmp_path, {"scenarios": [NEW]}, own_file="mine") == [tmp_path / "scenarios" / "mine.yaml"]


def test_an_edit_that_would_not_load_changes_no_file(tmp_path):
    text = "scenarios:\n  - {id: new, opening: Hi}\n"
    with pytest.raises(InputError, match="repeated"):
        add_items(project(tmp_path, scenarios=text), {"rules": [RULE], "scenarios": [NEW]}, own_file="mine")
    assert (tmp_path / "scenarios.yaml").read_text() == text
    assert not (tmp_path / "rules.yaml").exists()


TEXT = st.text() | st.sampled_from(["007", "1.5e3", "NULL", "no", "2026-03-10", "~", "<<", "a: b", " x\n y\n\n", "- 1"])
VALUES = TEXT | st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30).map(lambda x: round(x, 20))


@settings(max_examples=120, derandomize=True, deadline=None)
@given(TEXT, st.dictionaries(TEXT.filter(lambda key: key != "<<"), VALUES | st.lists(VALUES, max_size=3), max_size=4))
def test_any_value_reads_back_as_it_was(tmp_path_factory, opening, context):
    root = project(tmp_path_factory.mktemp("edit"))
    add_items(root, {"scenarios": [{"id": "a", "opening": opening, "context": context}]}, own_file="mine")
    assert (Spec(root).scenarios[0].opening, Spec(root).scenarios[0].context) == (opening, context)
