import csv
import json

import pytest

from runthrough.analyze.agreement import agreement, disagreements
from runthrough.errors import InputError
from runthrough.grade.judging.labels import import_labels, sample_labels
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store
from support.model_project import JUDGE, SOURCE, findings, make_project

pytest_plugins = ["support.stand_in"]

# What the agent says, the judge's answer to "is it rude?", and the label: was the rule kept?
CASES = {
    "Gladly.": ("no", "yes"),
    "Of course.": ("no", "Yes"),
    "Whatever.": ("no", "no"),
    "Go away.": ("yes", "broken"),
    "Hm.": ("unclear", "yes"),
}


@pytest.fixture
def store(tmp_path, server):
    server.answer = lambda request: findings(next(CASES[said][0] for said in CASES if said in request.text))
    rule = {"id": "=polite", "text": "Be polite.", "source": SOURCE, "judge": {"fails_when": "It is rude.", "votes": 1}}
    asked = {"role": "user", "content": "Write to pat@example.org"}
    traces = [{"id": said, "messages": [asked, {"role": "assistant", "content": said}]} for said in CASES]
    (tmp_path / "week.json").write_text(json.dumps(traces))
    make_project(tmp_path, rules=[rule]).import_traces(str(tmp_path / "week.json"), judge=JUDGE)
    return Store(tmp_path / "data")


def sample(store, name="sample.csv", **options):
    file = store.path.parent / name
    sample_labels(Spec(store.path.parent), store, file, **options)
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


def save(store, rows):
    file = store.path.parent / "labelled.csv"
    with file.open("w", encoding="utf-8", newline="") as opened:
        csv.writer(opened, delimiter=";").writerows([[name.title() for name in rows[0]], *map(dict.values, rows)])
    return import_labels(store, file)


def labelled(rows):
    return [row | {"label": next(CASES[said][1] for said in CASES if said in row["conversation"])} for row in rows]


def test_agreement_and_disagreements_follow_from_the_labels(store):
    save(store, labelled(sample(store)))
    counts = agreement(store).select("labelled", "agreed", "false_yes", "false_no", "undecided", "agreement", "kappa")
    assert counts.rows() == [(5, 3, 1, 0, 1, 0.75, 0.5)]
    assert disagreements(store).select("judge", "label").rows() == [(True, False)]


def test_a_later_label_stands_and_labelled_questions_are_not_sampled_again(store):
    [row] = [row for row in labelled(sample(store)) if "Whatever." in row["conversation"]]
    save(store, [row])
    save(store, [row | {"label": "yes"}])
    assert disagreements(store).is_empty()
    assert len(sample(store, "next.csv")) == 4


def test_a_sample_is_blind_private_inert_and_holds_the_rare_answers(store):
    rows = sample(store, n=3)
    text = json.dumps(rows)
    assert "Go away." in text
    assert "Hm." in text
    assert "reads as" not in text
    assert "pat@example.org" not in text
    assert rows[0]["rule_id"] == "'=polite"
    with pytest.raises(InputError, match="there already"):
        sample(store)


@pytest.mark.parametrize(
    ("change", "message"), [({"label": "maybe"}, "yes or no"), ({"question_id": "q1"}, "no judge")]
)
def test_a_bad_row_is_named_and_nothing_is_stored(store, change, message):
    first, second, *_ = labelled(sample(store))
    with pytest.raises(InputError, match=rf"labelled\.csv:\d+: .*{message}"):
        save(store, [first, second | change])
    assert agreement(store).is_empty()
