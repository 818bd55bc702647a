import json
from datetime import UTC, datetime

import polars as pl
import pytest

from runthrough.errors import InputError
from support.trace_files import LOOKUP, LOOKUP_STORY, Traces

LOG = """conversation_id,role,text,tool,args,result,timestamp,region
7,customer,Where is A1?,,,,2026-03-10 09:00:00,EU
7,tool,,get_order,"{""id"": ""A1""}","{""paid"": 40}",2026-03-10 09:00:01,EU
7,agent,On its way.,,,,2026-03-10 09:00:02,EU
"""
HEADER, *ROWS = LOG.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "Support chats, March\n\n" + LOG.replace(",", ";"),
        LOG.replace(HEADER, "Session ID,Speaker,Message,Tool Name,Arguments,Result,Time,region"),
        LOG.replace("2026-03-10", "10 Mar 2026").replace("customer", "CUSTOMER"),
        LOG.replace("2026-03-10 09:00:0", "46091.37500"),
        "\n".join([HEADER, *reversed(ROWS)]),
    ],
)
def test_a_chat_log_as_people_save_it(tmp_path, text):
    traces = Traces(tmp_path)
    traces.add(text, "log.csv")
    assert traces.story == LOOKUP_STORY
    assert traces.conversations.select("external_id", "metadata", "started_at").rows() == [
        ("7", '{"region":"EU"}', datetime(2026, 3, 10, 9, tzinfo=UTC))
    ]


def test_a_frame_parquet_and_json_rows_are_the_same_log(tmp_path):
    frame = pl.read_csv(LOG.encode(), try_parse_dates=True)
    frame.write_parquet(tmp_path / "log.parquet")
    traces = Traces(tmp_path)
    imported = traces.load(frame, "log.parquet", traces.write(frame.write_json(), "log.json"))
    assert (imported.added, imported.merged) == (1, 2)
    assert traces.story == LOOKUP_STORY


def test_a_frame_with_a_list_of_messages_in_each_row(tmp_path):
    traces = Traces(tmp_path)
    traces.load(pl.read_json(json.dumps([{"id": 1, "messages": LOOKUP}]).encode()))
    assert traces.story == LOOKUP_STORY


def test_a_call_and_its_result_on_rows_of_their_own(tmp_path):
    rows = ["chat,role,text,tool,args", "1,user,Where is A1?,,", '1,assistant,,get_order,"{""id"":""A1""}"']
    traces = Traces(tmp_path)
    traces.add("\n".join([*rows, '1,tool,"{""paid"":40}",get_order,', "1,assistant,On its way.,,"]), "log.csv")
    assert traces.story == LOOKUP_STORY


def test_a_question_and_its_answer_on_one_row(tmp_path):
    traces = Traces(tmp_path)
    traces.add("session_id,user_message,bot_response\n1,Hi,Hello\n", "log.csv")
    assert traces.story == ["caller: Hi", "agent: Hello"]


def test_other_names_can_be_mapped(tmp_path):
    log = "ref,party,words\n1,Kunde,Hi\n1,Berater,Hello\n"
    with pytest.raises(InputError, match="map its columns"):
        Traces(tmp_path).add(log, "log.csv")
    columns = "columns: {conversation_id: ref, role: party, text: words}"
    with pytest.raises(InputError, match=r'log\.csv:2: the speaker "Kunde" is not known'):
        Traces(tmp_path, f"traces: {{{columns}}}").add(log, "log.csv")
    traces = Traces(tmp_path, f"traces: {{{columns}, roles: {{Kunde: caller, Berater: agent}}}}")
    traces.add(log, "log.csv")
    assert traces.story == ["caller: Hi", "agent: Hello"]


def test_rows_are_never_taken_for_one_conversation_for_want_of_an_id(tmp_path):
    with pytest.raises(InputError, match="no column says which conversation"):
        Traces(tmp_path).add("ref,role,text\n1,user,Hi\n2,user,Hi\n", "log.csv")


def test_a_row_that_was_left_out_makes_its_conversation_partial(tmp_path):
    traces = Traces(tmp_path)
    imported = traces.add(LOG + "7,Maria,Refunded.,,,,,EU\n", "log.csv")
    assert ([entry.line for entry in imported.left_out], imported.partial) == ([5], 1)


def test_files_that_each_number_from_one_stay_apart(tmp_path):
    traces = Traces(tmp_path)
    assert traces.load(traces.write(LOG, "a.csv"), traces.write(LOG.replace("A1", "B2"), "b.csv")).added == 2


def test_a_date_that_reads_two_ways_is_not_guessed(tmp_path):
    log = LOG.replace("2026-03-10", "10/03/2026")
    with pytest.raises(InputError, match=r"traces\.dates"):
        Traces(tmp_path).add(log, "log.csv")
    traces = Traces(tmp_path, "traces: {dates: day_first}")
    traces.add(log, "log.csv")
    assert traces.events["time"][0] == datetime(2026, 3, 10, 9, tzinfo=UTC)
