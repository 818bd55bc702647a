import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.production import TOO_MUCH, add, shop, talk
from support.trace_files import ASK, CALL, LOOKUP, LOOKUP_STORY, REPLY, RESULT, Traces, agent, caller, result

GREETING = [caller("Hi"), agent("Hello")]


@pytest.mark.parametrize("fields", [{}, {"id": "one"}])
def test_importing_again_adds_nothing(tmp_path, fields):
    traces = Traces(tmp_path)
    first = traces.add([{"messages": LOOKUP, **fields}])
    again = traces.add([{"messages": LOOKUP, **fields}], "renamed.jsonl")
    assert (again.run_id, again.added, again.already_there) == (first.run_id, 0, 1)
    assert len(traces.store.runs()) == 1


@pytest.mark.parametrize("fields", [{}, {"id": "one"}])
@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_longer_copy_replaces_the_shorter(tmp_path, fields, length):
    traces = Traces(tmp_path)
    short = {"messages": LOOKUP[:length], "status": "open", **fields}
    traces.add([short])
    assert traces.add([{"messages": LOOKUP, "status": "closed", **fields}]).replaced == 1
    assert traces.add([short]).already_there == 1
    assert traces.story == LOOKUP_STORY


def test_a_reply_trimmed_for_the_history_is_the_same_reply(tmp_path):
    traces = Traces(tmp_path)
    assert traces.add([{"messages": [caller("Hi"), agent("Hello\n")]}, {"messages": GREETING + LOOKUP}]).added == 1


def test_a_whole_copy_replaces_one_that_lost_its_start(tmp_path):
    traces = Traces(tmp_path)
    traces.add([{"id": 1, "messages": [RESULT, REPLY]}])
    traces.add([{"id": 1, "messages": LOOKUP}])
    assert traces.story == LOOKUP_STORY


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"id": 1, "messages": LOOKUP}, {"id": 1, "messages": GREETING}),
        ({"id": 1, "messages": LOOKUP}, {"id": 2, "messages": LOOKUP}),
        ({"messages": LOOKUP}, {"messages": [ASK, agent("Which one?")]}),
        ({"messages": LOOKUP}, {"messages": [ASK, CALL, result("other"), REPLY]}),
        ({"messages": LOOKUP, "region": "EU"}, {"messages": LOOKUP, "region": "US"}),
        ({"messages": LOOKUP, "metadata": {"state": "NY"}}, {"messages": LOOKUP, "metadata": {"state": "CA"}}),
        ({"messages": LOOKUP, "timestamp": "2026-01-01"}, {"messages": LOOKUP, "timestamp": "2026-01-02"}),
        ({"messages": LOOKUP[:3], "trial": 0}, {"messages": LOOKUP, "trial": 1}),
        ({"id": 1, "messages": GREETING, "shop": "a"}, {"id": 1, "messages": GREETING + LOOKUP, "shop": "b"}),
        ({"system": "For Ann", "messages": GREETING}, {"system": "For Bo", "messages": GREETING}),
    ],
)
def test_different_conversations_are_never_merged(tmp_path, one, other):
    traces = Traces(tmp_path)
    traces.add([one])
    traces.add([other])
    assert traces.conversations.height == 2


def test_two_imports_at_once_double_nothing(tmp_path):
    traces = Traces(tmp_path)
    name = traces.write([{"id": n, "messages": LOOKUP} for n in range(20)])
    with ThreadPoolExecutor() as pool:
        assert sorted(imported.added for imported in pool.map(traces.load, [name, name])) == [0, 20]


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.text("ab", min_size=1, max_size=5), min_size=1, max_size=5), min_size=1, max_size=3))
def test_what_is_kept_does_not_depend_on_how_the_imports_were_split(batches):
    with TemporaryDirectory() as folder:
        traces = Traces(Path(folder))
        for batch in batches:
            traces.add([{"messages": [caller(letter) for letter in word]} for word in batch])
        kept = ["".join(group["text"]) for _, group in traces.events.group_by("conversation_id")]
    words = {word for batch in batches for word in batch}
    assert sorted(kept) == sorted(word for word in words if not any(w != word and w.startswith(word) for w in words))


def test_a_conversation_whose_longer_copy_is_removed_comes_back_graded(tmp_path):
    project = shop(tmp_path, TOO_MUCH | {"id": "a"}, talk("Hello", "Hi", id="b"))
    first = project.run()
    later = add(project, {"id": "a", "messages": [*TOO_MUCH["messages"], *talk("Thanks", "Bye")["messages"]]})
    assert first.regrade().summary.broke_hard_rule == 0
    shutil.rmtree(later.folder.path)
    assert project.sql("select rule_id from scores where verdict = 'broken'").item() == "at-most-paid"
    assert project.run().summary.exit_code == 1
    assert len(list((first.folder.path / "gradings").iterdir())) == 3
