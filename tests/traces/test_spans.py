"""Made-up spans, after the OpenTelemetry, OpenInference, LangSmith and Langfuse formats."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

import runthrough as rt
from support.trace_files import ASK, CALL, LOOKUP, LOOKUP_STORY, REPLY, Traces, agent, call, caller, result

START = 1_773_133_200


def span(name, parent, second, attributes=None, *, trace="t1", lasts=1):
    times = {"start_time": (START + second) * 10**9, "end_time": (START + second + lasts) * 10**9}
    return {"trace_id": trace, "span_id": name, "parent_span_id": parent, **times, "attributes": attributes or {}}


def parts(message):
    if message["role"] == "tool":
        part = {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
    elif calls := message.get("tool_calls"):
        part = {"type": "tool_call", "id": calls[0]["id"], **calls[0]["function"]}
    else:
        part = {"type": "text", "content": message["content"]}
    return {"role": message["role"], "parts": [part]}


def genai(sent, reply):
    messages = {"gen_ai.input.messages": sent, "gen_ai.output.messages": [reply]}
    return {"gen_ai.operation.name": "chat"} | {k: json.dumps(list(map(parts, v))) for k, v in messages.items()}


def flattened(prefix, value):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, inner in pairs for name, leaf in flattened(f"{prefix}.{key}", inner).items()}


def openinference(sent, reply):
    def wrapped(messages):
        return [{"message": m | {"tool_calls": [{"tool_call": c} for c in m.get("tool_calls", [])]}} for m in messages]

    messages = {"input_messages": wrapped(sent), "output_messages": wrapped([reply])}
    return {"openinference.span.kind": "LLM"} | flattened("llm", messages)


def openllmetry(sent, reply):
    return {"llm.request.type": "chat"} | flattened("gen_ai", {"prompt": sent, "completion": [reply]})


def ai_sdk(sent, reply):
    calls = [
        {"toolCallId": c["id"], "toolName": "get_order", "args": '{"id":"A1"}'} for c in reply.get("tool_calls", [])
    ]
    said = {"ai.response.toolCalls": json.dumps(calls)} if calls else {"ai.response.text": reply["content"]}
    return {"ai.prompt.messages": json.dumps(sent), **said}


def tool(name="get_order", args='{"id": "A1"}', returned='{"paid": 40}'):
    content = {"gen_ai.tool.call.arguments": args, "gen_ai.tool.call.result": returned}
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, **content}


def lookup(model=genai):
    return [
        span("root", None, 0, {"gen_ai.conversation.id": "chat-7"}, lasts=9),
        span("m1", "root", 1, model([ASK], CALL)),
        span("run", "root", 3, tool()),
        span("m2", "root", 5, model(LOOKUP[:3], REPLY)),
    ]


def otlp(spans):
    def one(s):
        ids = {"traceId": s["trace_id"], "spanId": s["span_id"], "parentSpanId": s["parent_span_id"] or ""}
        times = {"startTimeUnixNano": str(s["start_time"]), "endTimeUnixNano": str(s["end_time"])}
        return (
            ids | times | {"attributes": [{"key": k, "value": {"stringValue": v}} for k, v in s["attributes"].items()]}
        )

    return [{"resourceSpans": [{"scopeSpans": [{"spans": [one(s)]}]}]} for s in reversed(spans)]


def console(spans):
    def one(s):
        context = {"trace_id": f"0x{s['trace_id']}", "span_id": f"0x{s['span_id']}"}
        return {"context": context, "parent_id": s["parent_span_id"], **iso(s), "attributes": s["attributes"]}

    return "".join(json.dumps(one(s), indent=4) + "\n" for s in spans)


def jaeger(spans):
    def one(s):
        references = [{"refType": "CHILD_OF", "spanID": s["parent_span_id"]}] if s["parent_span_id"] else []
        tags = [{"key": key, "type": "string", "value": value} for key, value in s["attributes"].items()]
        times = {"startTime": s["start_time"] // 1000, "duration": 10**6}
        return {"traceID": s["trace_id"], "spanID": s["span_id"], "references": references, "tags": tags, **times}

    return json.dumps({"data": [{"traceID": "t1", "spans": list(map(one, spans))}]})


def zipkin(spans):
    def one(s):
        ids = {"traceId": s["trace_id"], "id": s["span_id"], "parentId": s["parent_span_id"]}
        return ids | {"timestamp": s["start_time"] // 1000, "duration": 10**6, "tags": s["attributes"]}

    return json.dumps([list(map(one, spans))])


def iso(s):
    return {key: datetime.fromtimestamp(s[key] // 10**9, UTC).isoformat() for key in ("start_time", "end_time")}


@pytest.mark.parametrize("model", [genai, openinference, openllmetry, ai_sdk])
def test_each_convention_gives_the_same_conversation(tmp_path, model):
    traces = Traces(tmp_path)
    assert traces.add(lookup(model)).partial == 0
    assert traces.story == LOOKUP_STORY


@pytest.mark.parametrize("envelope", [otlp, console, jaeger, zipkin])
def test_each_envelope_gives_the_same_conversation(tmp_path, envelope):
    traces = Traces(tmp_path)
    imported = traces.add(envelope(lookup()))
    assert (imported.partial, imported.left_out) == (0, ())
    assert traces.story == LOOKUP_STORY
    assert traces.events["time"][0] == datetime.fromtimestamp(START + 1, UTC)


def test_a_phoenix_frame(tmp_path):
    def row(s):
        ids = {"context.trace_id": "t1", "context.span_id": s["span_id"], "parent_id": s["parent_span_id"]}
        return ids | iso(s) | {f"attributes.{key}": value for key, value in s["attributes"].items()}

    traces = Traces(tmp_path)
    traces.load(pl.DataFrame([row(s) for s in lookup(openinference)]))
    assert traces.story == LOOKUP_STORY


def test_messages_in_log_records_join_their_span(tmp_path):
    def log(span_id, number, name, body):
        return {
            "traceId": "t1",
            "spanId": span_id,
            "timeUnixNano": START * 10**9 + number,
            "eventName": name,
            "body": body,
        }

    logs = [
        log("m2", 1, "gen_ai.user.message", {"content": "Where is A1?"}),
        log("m2", 2, "gen_ai.assistant.message", {"tool_calls": CALL["tool_calls"]}),
        log("m2", 3, "gen_ai.tool.message", {"id": "c1", "content": '{"paid": 40}'}),
        log("m2", 4, "gen_ai.choice", {"index": 0, "message": {"content": "On its way."}}),
    ]
    traces = Traces(tmp_path)
    spans = traces.write([span("m2", None, 0, {"gen_ai.operation.name": "chat"})])
    traces.load(traces.write(logs[::-1], "logs.jsonl"), traces.write(logs, "overlap.jsonl"), spans)
    assert traces.story == LOOKUP_STORY


def test_a_conversation_id_on_the_parent_span_alone_joins_its_children(tmp_path):
    later = [
        span("root", None, 20, {"gen_ai.conversation.id": "chat-7"}, trace="t2"),
        span("m", "root", 21, genai([caller("Thanks")], agent("Bye")), trace="t2"),
    ]
    traces = Traces(tmp_path)
    traces.load(traces.write(later[1:] + lookup()[1:], "children.jsonl"), traces.write([later[0], lookup()[0]]))
    assert traces.conversations["external_id"].to_list() == ["chat-7"]
    assert traces.story == [*LOOKUP_STORY, "caller: Thanks", "agent: Bye"]


REFUND = [span("m3", "root", 7, genai([caller("Yes")], call("refund", {}))), span("r", "root", 8, tool("refund", "{}"))]


@pytest.mark.parametrize(
    "spans",
    [
        REFUND,
        [lookup()[0], span("m1", "root", 1, {"gen_ai.operation.name": "chat"}), *REFUND],
        [lookup()[0], REFUND[0] | {"dropped_attributes_count": 4}, REFUND[1]],
        [lookup()[0], REFUND[1]],
    ],
    ids=["parent", "content", "attributes", "caller"],
)
def test_a_trace_that_the_exporter_cut_has_lost_its_start(tmp_path, spans):
    traces = Traces(tmp_path)
    traces.add(spans)
    assert traces.conversations.select("completeness", "lost_start").rows() == [("partial", True)]


def test_the_whole_trace_replaces_one_that_the_exporter_cut(tmp_path):
    whole = [span("root", None, 0), *lookup()[1:], *REFUND[1:]]
    traces = Traces(tmp_path)
    traces.add(REFUND[1:])
    assert traces.add(whole).replaced == 1


def test_a_session_that_goes_on_in_a_later_import_has_lost_its_start(tmp_path):
    later = span("m", None, 60, genai([caller("Yes")], agent("Done")) | {"session.id": "chat-7"}, trace="t2")
    traces = Traces(tmp_path)
    traces.add(lookup())
    traces.add([later])
    assert traces.losses == [(False, False), (True, False)]
    assert traces.add([*lookup(), later]).replaced == 2
    assert traces.losses == [(False, False)]


def test_a_call_recorded_by_two_instrumentations_counts_once(tmp_path):
    again = [span("inner", "m1", 1, openinference([ASK], CALL)), span("mcp", "run", 3, tool())]
    beside = span("beside", "root", 5, openllmetry(LOOKUP[:3], REPLY))
    traces = Traces(tmp_path)
    traces.add([*lookup(), *again, beside, *lookup()])
    assert traces.story == LOOKUP_STORY


def test_a_call_really_made_twice_counts_twice(tmp_path):
    second = [call("get_order", {"id": "A1"}, "c2"), result('{"paid": 40}', "c2")]
    more = [
        span("m2", "root", 5, genai(LOOKUP[:3], second[0])),
        span("run2", "root", 6, tool()),
        span("m3", "root", 7, genai(LOOKUP[:3] + second, REPLY)),
    ]
    traces = Traces(tmp_path)
    traces.add(lookup()[:3] + more)
    assert traces.story == [LOOKUP_STORY[0], LOOKUP_STORY[1], *LOOKUP_STORY[1:]]


def test_a_sub_agents_calls_count_and_its_prompt_is_not_the_callers(tmp_path):
    inner = [
        span("s1", "run", 3, genai([caller("Yes, find A1")], call("search", {}, "s")), lasts=0),
        span("s2", "run", 3, tool("search", "{}", "found"), lasts=0),
    ]
    traces = Traces(tmp_path)
    traces.add(lookup() + inner)
    assert traces.story == [*LOOKUP_STORY[:2], "note: Yes, find A1", "search({}) -> found", LOOKUP_STORY[2]]


def test_a_guardrails_prompt_is_not_the_callers(tmp_path):
    guardrail = span("g", "root", 0, genai([caller("Is this safe? Where is A1?")], agent("safe")))
    traces = Traces(tmp_path)
    traces.add([*lookup(), guardrail])
    assert [line for line in traces.story if not line.startswith("note")] == LOOKUP_STORY


def test_a_tool_span_with_an_error_status_failed(tmp_path):
    failed = span("run", "root", 3, tool(returned=None)) | {"status": {"code": 2, "message": "timeout"}}
    traces = Traces(tmp_path)
    traces.add([*lookup()[:2], failed])
    assert traces.story[1] == "get_order({'id': 'A1'}) -> failed: timeout"


def test_arguments_that_were_not_recorded_are_not_empty_ones(tmp_path):
    traces = Traces(tmp_path)
    traces.add([span("run", None, 3, tool(args=None))])
    assert traces.events["args"].to_list() == ['"not recorded"']


RUNS = [
    ("m1", "llm", {"messages": [ASK]}, {"choices": [{"message": CALL}]}),
    ("get_order", "tool", {"id": "A1"}, {"output": {"paid": 40}}),
    ("m2", "llm", {"messages": LOOKUP[:3]}, {"choices": [{"message": REPLY}]}),
]


def test_langsmith_runs_are_grouped_by_thread_and_not_by_project(tmp_path):
    def root(thread):
        children = [
            {"id": name, "name": name, "run_type": kind, "inputs": sent, "outputs": got, **iso(span("", "", n * 2))}
            for n, (name, kind, sent, got) in enumerate(RUNS)
        ]
        extra = {"metadata": {"thread_id": thread, "ls_provider": "x"}}
        return {"id": thread, "run_type": "chain", "session_id": "project", "extra": extra, "child_runs": children}

    traces = Traces(tmp_path)
    assert traces.add([root("a"), root("b")]).formats == ("langsmith",)
    assert traces.story == LOOKUP_STORY * 2
    assert traces.conversations["metadata"].to_list() == ['{"thread_id":"a"}', '{"thread_id":"b"}']


def test_langfuse_traces_and_observations_exported_apart(tmp_path):
    trace = {
        "id": "t",
        "timestamp": "2026-03-10T09:00:00Z",
        "projectId": "p",
        "sessionId": "s",
        "input": "Where is A1?",
    }
    observations = [
        {"id": name, "traceId": "t", "name": name, "input": json.dumps(sent), "output": json.dumps(got)}
        | {"type": "TOOL" if kind == "tool" else "GENERATION", "startTime": f"2026-03-10T09:00:0{n}Z"}
        for n, (name, kind, sent, got) in enumerate(RUNS)
    ]
    traces = Traces(tmp_path)
    traces.load(traces.write(pl.DataFrame(observations).write_csv(), "observations.csv"), traces.write([trace]))
    assert traces.story == LOOKUP_STORY
    assert traces.conversations["external_id"].item() == "s"


def test_blocks_spelled_as_json_are_not_the_callers_words(tmp_path):
    blocks = json.dumps([{"type": "tool_result", "tool_use_id": "c1", "content": '{"paid": 40}'}])
    traces = Traces(tmp_path)
    traces.add([span("m", None, 0, openllmetry([ASK, CALL, caller(blocks)], REPLY))])
    assert traces.story == LOOKUP_STORY


def test_a_tool_run_while_another_is_going_did_not_have_its_result(tmp_path):
    traces = Traces(tmp_path)
    traces.add([span("a", None, 0, tool(), lasts=5), span("b", None, 1, tool("refund"))])
    assert traces.events.select("tool", "answered_at").rows() == [("get_order", 2), ("refund", 2)]


LOOK_UP_FIRST = """
rules:
  - id: look-up-first
    text: Look the order up before refunding it.
    source: {asked: the support lead}
    tool: refund
    with: {found: {last: get_order}}
    must: found is not null
"""


@pytest.mark.parametrize(("spans", "verdict"), [(REFUND, "unknown"), ([lookup()[0], *REFUND], "broken")])
def test_a_lookup_that_may_be_among_the_dropped_spans_is_unknown(tmp_path, spans, verdict):
    traces = Traces(tmp_path)
    traces.write(LOOK_UP_FIRST, "rules.yaml")
    project = rt.open(tmp_path)
    project.import_traces(traces.write(spans))
    assert project.sql("select verdict from scores").item() == verdict
