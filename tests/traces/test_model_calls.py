"""Made-up logs in the shapes of the providers' APIs."""

import json

import pytest

from support.trace_files import ASK, CALL, LOOKUP, LOOKUP_STORY, REPLY, Traces, agent, caller

ARGS = {"id": "A1"}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "get_order", "input": ARGS}]}
USED = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": '{"paid": 40}'}]}
FUNCTION_CALL = {"type": "function_call", "id": "fc", "call_id": "c", "name": "get_order", "arguments": '{"id":"A1"}'}
FUNCTION_OUTPUT = {"type": "function_call_output", "call_id": "c", "output": '{"paid": 40}'}
OUTPUT_TEXT = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "On its way."}]}
CONVERSE = [
    {"role": "user", "content": [{"text": "Where is A1?"}]},
    {"role": "assistant", "content": [{"toolUse": {"toolUseId": "t", "name": "get_order", "input": ARGS}}]},
    {"role": "user", "content": [{"toolResult": {"toolUseId": "t", "content": [{"json": {"paid": 40}}]}}]},
    {"role": "assistant", "content": [{"text": "On its way."}]},
]


def chat(messages, reply, **fields):
    return {"request": {"messages": messages}, "response": {"choices": [{"message": reply}]}, **fields}


def responses(number, sent, output, after=None):
    response = {"id": f"resp_{number}", "object": "response", "output": [{"type": "reasoning", "summary": []}, output]}
    return {"request": {"input": sent, "previous_response_id": after}, "response": response}


def invocation(length):
    return {
        "schemaType": "ModelInvocationLog",
        "requestId": f"r{length}",
        "modelId": "m",
        "timestamp": f"2026-03-10T09:00:0{length}Z",
        "input": {"inputBodyJson": {"messages": CONVERSE[:length]}},
        "output": {"outputBodyJson": {"output": {"message": CONVERSE[length]}}},
    }


def events(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


LOGS = {
    "openai_chat": [chat([ASK], CALL), chat(LOOKUP[:3], REPLY)],
    "openai_chat flat": [{"model": "m", "messages": LOOKUP[:3], "response": {"choices": [{"message": REPLY}]}}],
    "openai_chat with the reply twice": [{"messages": LOOKUP, "output": REPLY["content"]}],
    "openai_chat retried": [
        {"request": {"messages": [ASK]}, "response": {"error": {"message": "Rate limit"}}},
        {"request": {"messages": LOOKUP[:3]}, "response": {"id": "chatcmpl-1", "choices": [{"message": REPLY}]}},
    ],
    "openai_chat streamed": [
        {
            "request": {"body": json.dumps({"messages": LOOKUP[:3]})},
            "response": {"body": events(*({"choices": [{"delta": {"content": s}}]} for s in ("On its", " way.")))},
        }
    ],
    "openai_responses chained": [
        responses(2, [FUNCTION_OUTPUT], OUTPUT_TEXT, after="resp_1"),
        responses(1, "Where is A1?", FUNCTION_CALL),
    ],
    "openai_responses repeated": [
        responses(1, [ASK], FUNCTION_CALL),
        responses(2, [ASK, FUNCTION_CALL, FUNCTION_OUTPUT], OUTPUT_TEXT),
    ],
    "anthropic streamed": [
        {
            "request": {"messages": [ASK, USE, USED]},
            "response": [
                {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
                {"type": "content_block_delta", "index": 0, "delta": {"text": "On its way."}},
            ],
        }
    ],
    "bedrock streamed": [
        invocation(3)
        | {"output": {"outputBodyJson": [{"contentBlockDelta": {"delta": {"text": s}}} for s in ("On its", " way.")]}}
    ],
    "bedrock": [invocation(1), invocation(3)],
}


@pytest.mark.parametrize("name", LOGS)
def test_the_calls_of_one_conversation_count_once(tmp_path, name):
    traces = Traces(tmp_path)
    imported = traces.add(LOGS[name])
    assert (imported.formats, imported.left_out, imported.partial) == ((name.split()[0],), (), 0)
    assert traces.story == LOOKUP_STORY


def test_a_response_that_goes_on_from_a_missing_one_has_lost_its_start(tmp_path):
    traces = Traces(tmp_path)
    traces.add([responses(2, "Yes.", OUTPUT_TEXT, after="resp_1")])
    assert traces.losses == [(True, False)]


def test_a_tool_that_the_provider_ran_is_a_call_with_its_result(tmp_path):
    remote = {"type": "mcp_call", "id": "m", "name": "refund", "arguments": "{}", "output": None, "error": "denied"}
    traces = Traces(tmp_path)
    traces.add([responses(1, "Refund it.", remote)])
    assert traces.story == ["caller: Refund it.", "refund({}) -> failed: denied"]


def test_a_result_that_the_format_marks_as_an_error_failed(tmp_path):
    failed = {"role": "user", "content": [USED["content"][0] | {"is_error": True, "content": "No such order"}]}
    traces = Traces(tmp_path)
    traces.add([{"messages": [ASK, USE, failed]}])
    assert traces.story[1] == "get_order({'id': 'A1'}) -> failed: No such order"


@pytest.mark.parametrize("window", [1, 3, 99])
def test_a_session_is_whole_however_much_history_each_request_repeats(tmp_path, window):
    turns = [caller("Hi"), agent("Sure?"), caller("Yes"), agent("Sure?"), caller("Yes"), agent("Done")]
    traces = Traces(tmp_path)
    traces.add([chat(turns[:n][-window:], turns[n], session_id="s") for n in (1, 3, 5)])
    assert traces.events["text"].to_list() == [turn["content"] for turn in turns]


def test_in_tau2_the_callers_own_calls_are_not_the_agents(tmp_path):
    own = {"role": "user", "tool_calls": [{"id": "u", "name": "reboot", "arguments": {}, "requestor": "user"}]}
    messages = [own, {"role": "tool", "id": "u", "content": "No power", "error": True}, *LOOKUP]
    simulation = {"id": "s", "task_id": "1", "termination_reason": "user_stop", "messages": messages}
    traces = Traces(tmp_path)
    imported = traces.add(json.dumps({"tasks": [{"history": [ASK]}], "simulations": [simulation]}))
    assert (imported.formats, imported.events["caller_call"]) == (("tau2",), 1)
    assert traces.story == ["reboot({}) -> failed: No power", *LOOKUP_STORY]
