"""Logs of requests to a model with their responses: OpenAI Chat and Responses, Anthropic and Bedrock."""

from collections.abc import Iterator
from typing import Any

from runthrough.spec.hashes import digest
from runthrough.spec.trace_settings import FormatName
from runthrough.traces.formats.base import Format, with_own_metadata
from runthrough.traces.formats.message_lists import provider
from runthrough.traces.json_values import Json, as_object, as_text, first, unpacked, without
from runthrough.traces.payloads import SYSTEM_KEYS, reply_items, request_items
from runthrough.traces.times import TIME_KEYS
from runthrough.traces.trace import Piece, Span, Trace

_REQUEST_KEYS = ("request", "request_body", "requestBody", "body", "params", "kwargs", "input")
_RESPONSE_KEYS = ("response", "response_body", "responseBody", "output", "completion")
_BODY_KEYS = ("body", "parsed_body", "json", "inputBodyJson", "outputBodyJson")
_SENT_KEYS = ("messages", "input", "contents")
_EITHER = frozenset((*_REQUEST_KEYS, *_RESPONSE_KEYS, "choices"))
_CONTENT_KEYS = frozenset((*_EITHER, *_SENT_KEYS, *SYSTEM_KEYS, "tools", "id"))


class ModelCalls(Format):
    names = ("openai_chat", "openai_responses", "anthropic", "bedrock")
    looks_for = "logs of model calls (request and response)"

    def recognises(self, record: Json) -> bool:
        return not _EITHER.isdisjoint(record) and self._sides(record) is not None

    def name(self, record: Json) -> FormatName:
        return "bedrock" if "modelId" in record else provider(self._sides(record))

    def read(self, record: Json) -> Iterator[Piece]:
        request, response = self._sides(record) or ({}, None)
        reply = as_object(response)
        time = self.clock.read(first(record, TIME_KEYS) or first(reply, TIME_KEYS))
        kept = {key: request[key] for key in ("model", "user", "metadata") if request.get(key)}
        fields = with_own_metadata(kept | without(record, _CONTENT_KEYS))
        held = first(request, ("conversation",)) or first(reply, ("conversation",))
        holders = (fields, as_object(record.get("requestMetadata")), request, record)
        session = self.session(*holders) or as_text(as_object(held).get("id", held))
        after = as_text(request.get("previous_response_id") or reply.get("previous_response_id"))
        own_id = as_text(record.get("id") or reply.get("id"))
        if session or after or reply.get("object") == "response":
            # Such a request may hold only what is new, so it has to be joined with the others.
            call_id = as_text(reply.get("id")) or digest(record)
            yield Span(
                trace_id=call_id,
                span_id=digest(request, response),
                kind="model",
                start=time,
                input=request,
                output=response,
                session=session,
                after=after,
                metadata=fields,
            )
            return
        replied = reply_items(response, self.messages)
        items = request_items(request, self.messages) + replied
        yield Trace(items, own_id, fields, time, lost_end=not replied, id_names="trace")

    def _sides(self, record: Json) -> tuple[Json, Any] | None:
        """The bodies of the request and of the response."""
        response = record if "choices" in record else _body(first(record, _RESPONSE_KEYS))
        for key in _REQUEST_KEYS:
            if isinstance(request := _body(record.get(key)), dict) and first(request, _SENT_KEYS):
                return request, response
        # Some logs keep the request's fields at the top, and a stored response has only its output.
        if "messages" in record and reply_items(response, self.messages):
            return None if _ends_with(record["messages"], response, self) else (record, response)
        if record.get("object") == "response" or ("input" in record and "model" in record and response):
            return record, record if record.get("object") == "response" else response
        return None


def _body(side: Any) -> Any:
    side = unpacked(side)
    while isinstance(side, dict) and (inner := first(side, (*_BODY_KEYS, "string"))) is not None:
        side = unpacked(inner)
    return side


def _ends_with(messages: Any, response: Any, reader: Format) -> bool:
    """Whether the list is a whole conversation, and the response only repeats its last message."""
    said = request_items(messages, reader.messages)[-1:]
    return bool(said) and said[0].kind == "agent" and said[0].value == reply_items(response, reader.messages)[-1].value
