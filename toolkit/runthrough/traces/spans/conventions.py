"""Where instrumentations put messages: OpenTelemetry GenAI old and new, OpenInference, OpenLLMetry, the AI SDK."""

import re
from typing import Any, Literal

from runthrough.traces.json_values import Json, as_list, as_object, first, unpacked
from runthrough.traces.trace import Span

TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
CALL_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")

_MODEL_KINDS = ("llm", "chat", "text_completion", "generate_content", "completion", "generation")
_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"),
    *("langfuse.observation.type", "langsmith.span.kind"),
)
_INPUTS = (
    *("gen_ai.tool.call.arguments", "tool_arguments", "ai.toolCall.args", "gcp.vertex.agent.tool_call_args"),
    *("input.value", "ai.prompt.messages", "ai.prompt", "gen_ai.prompt", "gcp.vertex.agent.llm_request"),
    *("traceloop.entity.input", "langfuse.observation.input"),
)
_OUTPUTS = (
    *("gen_ai.tool.call.result", "tool_response", "ai.toolCall.result", "gcp.vertex.agent.tool_response"),
    *("output.value", "gen_ai.completion", "gcp.vertex.agent.llm_response", "traceloop.entity.output"),
    *("langfuse.observation.output", "final_result"),
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_ENVELOPES = ("message", "message_content", "tool_call")


def kind_of(span: Span) -> Literal["model", "tool"] | None:
    attributes = span.attributes
    stated = [str(attributes[key]).lower() for key in _KIND_KEYS if key in attributes]
    if span.kind or "execute_tool" in stated or "tool" in stated:
        return span.kind or "tool"
    if stated:
        return "model" if stated[0] in _MODEL_KINDS else None
    if first(attributes, TOOL_NAMES[:-1]):
        return "tool"
    if first(attributes, ("ai.prompt.messages", "gen_ai.input.messages", "gen_ai.prompt.0.role", "llm.model_name")):
        return "model"
    if "gen_ai.request.model" in attributes and not first(attributes, ("gen_ai.agent.name", "ai.prompt")):
        return "model"
    return _kind_of_logs(span) if span.logs and span.name is None else None


def _kind_of_logs(span: Span) -> Literal["model", "tool"] | None:
    """Log records do not say what their span was, but their shape does."""
    sent, replied = _logged(span, "input"), _logged(span, "output")
    if not sent and not replied:
        return "model"
    if len(sent) == 1 and sent[0].get("role") == "tool" and "id" in sent[0]:
        return "tool"
    last = replied[-1] if replied else {}
    return "model" if "finish_reason" in last and isinstance(last["content"], list) else None


def sent(span: Span) -> Any:
    """What went into the span: a request, a list of messages, or a tool's arguments."""
    attributes = _with_details(span)
    messages = (
        as_list(attributes.get("gen_ai.input.messages"))
        or _indexed(attributes, "llm.input_messages")
        or _indexed(attributes, "gen_ai.prompt", numbered_only=True)
        or [
            _event_message(fields, role[1])
            for name, fields in _events(span)
            if (role := _MESSAGE_EVENT.fullmatch(name))
        ]
        or _interleaved(_logged(span, "input"), _logged(span, "output")[:-1])
    )
    if messages and kind_of(span) != "tool":
        return {"system": attributes.get("gen_ai.system_instructions"), "messages": messages}
    given = first(attributes, _INPUTS) if span.input is None else span.input
    return _tool_part(messages, "arguments") if given is None else given


def returned(span: Span) -> Any:
    """What came out of the span: a response, a list of messages, or a tool's result."""
    attributes = _with_details(span)
    messages = (
        as_list(attributes.get("gen_ai.output.messages"))
        or _indexed(attributes, "llm.output_messages")
        or _indexed(attributes, "gen_ai.completion", numbered_only=True)
        or [
            _event_message(fields, "assistant")
            for name, fields in _events(span)
            if name == "gen_ai.choice" and not fields.get("index")
        ]
        or _logged(span, "output")[-1:]
    )
    reply = {key: attributes.get(f"ai.response.{key}") for key in ("text", "toolCalls")}
    if not messages and any(reply.values()):
        messages = [{"role": "assistant", **reply}]
    if messages and kind_of(span) != "tool":
        return messages
    given = (
        next((attributes[key] for key in _OUTPUTS if key in attributes), None) if span.output is None else span.output
    )
    return _tool_part(messages, "response") if given is None else given


def logged_call_id(span: Span) -> Any:
    return next((message.get("id") for message in _logged(span, "input")), None)


def _tool_part(messages: list[Any], key: str) -> Any:
    """A tool's arguments or result, where its span spells them as a message."""
    message = as_object(messages[-1]) if messages else {}
    parts = as_list(message.get("parts"))
    return first(as_object(parts[0]), (key, "result", "content")) if parts else message.get("content")


def _events(span: Span) -> list[tuple[str, Json]]:
    # Pydantic AI once kept its events in an attribute.
    listed = [(str(event.get("event.name")), event) for event in map(as_object, as_list(span.attributes.get("events")))]
    return span.events or listed or [(name, fields) for _, name, fields in sorted(span.logs, key=lambda log: log[0])]


def _with_details(span: Span) -> Json:
    """The span's attributes, with those that an event holds in their place."""
    attributes = dict(span.attributes)
    for name, fields in _events(span):
        if name.startswith(("gen_ai.client.inference", "gen_ai.content.")):
            attributes |= fields
    return attributes


def _event_message(fields: Json, role: str) -> Json:
    fields = as_object(fields.get("gen_ai.event.content")) or fields
    inner = unpacked(first(fields, ("message", "content")))
    if isinstance(inner, dict) and inner.keys() & {"content", "tool_calls", "parts"} and role != "tool":
        return {"role": role, **inner}
    kept: Json = {key: fields[key] for key in ("id", "tool_calls", "finish_reason") if key in fields}
    blocks = isinstance(inner, list) and all(isinstance(block, dict) for block in inner)
    return {"role": role, "content": inner if blocks else first(fields, ("message", "content")), **kept}


def _logged(span: Span, side: str) -> list[Json]:
    """One side's messages, from the single log record that Amazon's distribution writes for a span."""
    messages = [message for _, _, body in span.logs for message in as_list(as_object(body.get(side)).get("messages"))]
    return [
        _event_message(content if isinstance(content := message.get("content"), dict) else message, message.get("role"))
        for message in messages
    ]


def _interleaved(sent: list[Json], earlier_replies: list[Json]) -> list[Json]:
    """That record sorts the history by side. Turns alternate, so the order is restored from the end."""
    replies, messages = list(earlier_replies), []
    for message in reversed(sent):
        messages.append(message)
        if replies and message["role"] != "system":
            messages.append(replies.pop())
    return messages[::-1]


def _indexed(attributes: Json, prefix: str, *, numbered_only: bool = False) -> list[Any]:
    """The list that keys such as `PREFIX.0.message.role` spell out, or that a back end has put together again."""
    if not numbered_only and (whole := as_list(attributes.get(prefix))):
        return list(_nested(whole))
    own = {key[len(prefix) + 1 :]: value for key, value in attributes.items() if key.startswith(f"{prefix}.")}
    messages = _nested({key: value for key, value in own.items() if key[:1].isdigit()})
    role = "assistant" if prefix.endswith(("completion", "output_messages")) else "user"
    return [{"role": role, **message} for message in messages if isinstance(message, dict)]


def _nested(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_nested, value))
    if not isinstance(value, dict):
        return value
    groups: Json = {}
    for key, inner in value.items():
        head, dot, rest = key.partition(".")
        if dot and isinstance(group := groups.setdefault(head, {}), dict):
            group[rest] = inner
        elif not dot:
            groups[head] = inner
    if len(groups) == 1 and (only := next(iter(groups))) in _ENVELOPES:
        return _nested(groups[only])
    if all(key.isdigit() for key in groups):
        return [_nested(groups[key]) for key in sorted(groups, key=int)]
    return {key: inner if key in ("arguments", "content") else _nested(inner) for key, inner in groups.items()}
