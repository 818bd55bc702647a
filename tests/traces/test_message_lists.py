import gzip
import json
from datetime import UTC, datetime

import duckdb
import pytest

from runthrough.errors import InputError
from runthrough.traces import json_files, parts
from support.trace_files import ASK, CALL, LOOKUP, LOOKUP_STORY, REPLY, RESULT, Traces, agent, call, caller, result

RECORD = {"id": "one", "messages": LOOKUP}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORD),
        json.dumps(RECORD, indent=2),
        json.dumps([RECORD], indent=2),
        "\ufeff" + json.dumps(RECORD) + "\r\n\r\n",
        json.dumps(LOOKUP),
        json.dumps([LOOKUP]),
        "\n".join(map(json.dumps, LOOKUP)),
        json.dumps({"traj": LOOKUP}),
        json.dumps({"history": LOOKUP}),
        json.dumps({"id": 1, "transcript": LOOKUP}),
        json.dumps({"id": 1, "messages": json.dumps(LOOKUP)}),
        json.dumps({"data": [RECORD], "next": None}),
    ],
)
def test_a_list_of_messages_is_found_however_it_is_saved(tmp_path, text):
    traces = Traces(tmp_path)
    assert traces.add(text).left_out == ()
    assert traces.story == LOOKUP_STORY


def test_conversations_keyed_by_id(tmp_path):
    traces = Traces(tmp_path)
    traces.add(json.dumps({"a": LOOKUP, "b": LOOKUP}))
    assert traces.conversations["external_id"].to_list() == ["a", "b"]


def test_folders_globs_and_gzip(tmp_path):
    traces = Traces(tmp_path)
    traces.write([RECORD], "exports/a.jsonl")
    traces.write("Exported on Monday.", "exports/README.md")
    (tmp_path / "exports/b.gz").write_bytes(gzip.compress(json.dumps(RECORD | {"id": "two"}).encode()))
    imported = traces.load("exports", "exports/*.jsonl")
    assert (imported.added, imported.merged) == (2, 0)
    assert [entry.file for entry in imported.left_out] == ["exports/README.md"]


def test_a_list_longer_than_one_read_keeps_its_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(json_files, "_CHUNK", 7)
    traces = Traces(tmp_path)
    traces.add("[\n" + ",\n".join(json.dumps(RECORD | {"id": n}) for n in range(3)) + "\n]", "list.json")
    assert traces.conversations["source"].to_list() == [f"list.json:{n + 1} (item {n})" for n in (1, 2, 3)]


def test_calls_made_together_share_a_step_and_are_answered_later(tmp_path):
    both = {"role": "assistant", "content": "One moment.", "tool_calls": CALL["tool_calls"] * 2}
    traces = Traces(tmp_path)
    traces.add([{"messages": [ASK, both, result("first"), result("second"), REPLY]}])
    calls = traces.events.filter(kind="tool_call")
    assert calls.select("step", "result", "answered_at").rows() == [(2, '"first"', 4), (2, '"second"', 4)]


@pytest.mark.parametrize(
    ("messages", "losses"),
    [
        (LOOKUP, (False, False)),
        ([ASK, CALL], (False, True)),
        ([ASK, CALL, RESULT], (False, True)),
        ([ASK, CALL, RESULT, caller("Hello?")], (False, True)),
        ([RESULT, REPLY], (True, False)),
        ([*LOOKUP, caller("Thanks."), caller("###STOP###")], (False, False)),
    ],
)
def test_what_was_lost_is_noted(tmp_path, messages, losses):
    traces = Traces(tmp_path)
    assert traces.add([{"messages": messages}]).partial == any(losses)
    assert traces.losses == [losses]
    assert "caller: ###STOP###" not in traces.story


@pytest.mark.parametrize(
    ("settings", "content", "error"),
    [
        ("", "Error: no such order", "Error: no such order"),
        ("", '{"error": "gone"}', "gone"),
        ("", '{"error": null, "note": "Error"}', None),
        ("", "No errors", None),
        ("traces: {errors: [FAILED]}", "FAILED badly", "FAILED badly"),
        ("traces: {errors: [FAILED]}", "Error rate: 0", None),
        ("traces: {errors: {fields: [fault.code]}}", '{"fault": {"code": 7}}', "7"),
        ("traces: {errors: {matches: 'SQL Error'}}", "An SQL Error", "An SQL Error"),
    ],
)
def test_a_failed_call_has_an_error_and_no_result(tmp_path, settings, content, error):
    traces = Traces(tmp_path, settings)
    traces.add([{"messages": [ASK, CALL, result(content), REPLY]}])
    event = traces.events.row(1, named=True)
    assert (event["error"], event["result"] is None) == (error, error is not None)


def test_arguments_and_results_are_always_json(tmp_path):
    texts = [
        "",
        " {} ",
        '{"a": ',
        "[1]",
        "007",
        '{"a": NaN}',
        '{"a": 1e999}',
        '{"a": "\\ud83d"}',
        "\ud83d",
        '{"a":"\0"}',
    ]
    traces = Traces(tmp_path)
    traces.add([{"id": n, "messages": [call("f", text), result(text)]} for n, text in enumerate(texts)])
    events = traces.events
    assert events["args"].to_list()[:4] == ["{}", "{}", '"{\\"a\\": "', '"[1]"']
    assert duckdb.sql("select count(*) from events where json_valid(args) and json_valid(result)").fetchall() == [(10,)]


def test_numbers_keep_their_digits(tmp_path):
    numbers = '{"id":12345678901234567890123,"amount":0.12345678901234567890}'
    block = f'{{"type": "tool_use", "name": "f", "id": "c", "input": {numbers}}}'
    traces = Traces(tmp_path)
    traces.add(f'{{"id": 9007199254740993001, "messages": [{{"role": "assistant", "content": [{block}]}}]}}')
    assert traces.events["args"].item() == numbers
    assert traces.conversations["external_id"].item() == "9007199254740993001"


def test_a_time_with_no_offset_is_in_the_projects_zone(tmp_path):
    traces = Traces(tmp_path, "timezone: Asia/Tokyo")
    traces.add([{"messages": [ASK | {"timestamp": "2026-03-10 09:00"}, REPLY | {"timestamp": 1773100860000}]}])
    assert traces.events["time"].to_list() == [datetime(2026, 3, 10, 0, minute, tzinfo=UTC) for minute in (0, 1)]


def test_metadata_is_whatever_else_the_source_said(tmp_path):
    traces = Traces(tmp_path)
    traces.add([RECORD | {"tier": "gold", "metadata": {"tier": "inner", "region": "EU"}}])
    metadata = json.loads(traces.conversations["metadata"].item())
    assert metadata == {"tier": "gold", "region": "EU", "metadata": {"tier": "inner", "region": "EU"}}


def test_tools_can_be_renamed(tmp_path):
    traces = Traces(tmp_path, "traces: {tool_names: {get_order: look_up}}")
    traces.add([RECORD])
    assert traces.events["tool"].drop_nulls().to_list() == ["look_up"]


def test_group_by_joins_turns_and_snapshots(tmp_path):
    turn = [caller("Yes."), agent("Done.")]
    traces = Traces(tmp_path, "traces: {group_by: meta.ticket}")
    traces.add([{"meta": {"ticket": 7}, "messages": messages} for messages in (LOOKUP[:2], LOOKUP, turn, turn)])
    assert traces.story == [*LOOKUP_STORY, *["caller: Yes.", "agent: Done."] * 2]


def test_lines_that_cannot_be_read_are_listed(tmp_path):
    good = json.dumps(RECORD)
    lines = [good[20:], good, good[:50], '{"hello": 1}', '{"messages": []}', '{"messages": [7]}', "[" * 10_000]
    imported = Traces(tmp_path).add("\n".join(lines))
    assert (imported.added, [entry.line for entry in imported.left_out]) == (1, [1, 3, 4, 5, 6, 7])
    assert "traces.jsonl:3: it is not valid JSON" in imported.summary()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"hello": 1}', "(?s)bad.json: its format was not recognised.*hello.*Looked for.*columns"),
        (json.dumps([RECORD, RECORD], indent=1)[:-40], r"bad.json:\d+: it is not valid JSON"),
        (json.dumps([RECORD])[:-1], "ends inside its list"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_whole_import(tmp_path, text, message):
    traces = Traces(tmp_path)
    with pytest.raises(InputError, match=message):
        traces.load(traces.write([RECORD]), traces.write(text, "bad.json"))
    assert [path.name for path in (tmp_path / "data/runs").iterdir()] == [".gitignore"]


def test_a_missing_file_is_named_with_its_nearest_spelling(tmp_path):
    traces = Traces(tmp_path)
    traces.write([RECORD])
    with pytest.raises(InputError, match=r'Did you mean "traces\.jsonl"'):
        traces.load("trace.jsonl")


def test_a_stated_format_is_the_only_one_tried(tmp_path):
    with pytest.raises(InputError, match="it is not langsmith"):
        Traces(tmp_path, "traces: {format: langsmith}").add([RECORD])


def test_parts_hold_whole_conversations_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "MAX_CONVERSATIONS", 20)
    traces = Traces(tmp_path)
    imported = traces.add([RECORD | {"id": n % 50} for n in range(70)])
    assert len(traces.store.run(imported.run_id).parts()) == 3
    assert traces.story == LOOKUP_STORY * 50
    assert traces.events["conversation_id"].is_sorted()
