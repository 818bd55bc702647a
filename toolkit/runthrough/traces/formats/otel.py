"""OpenTelemetry spans and log records, in the envelopes of OTLP, the SDKs' exporters, Jaeger, Zipkin and Phoenix.

What their attributes mean is in `spans/conventions.py`, since Langfuse carries them too.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from runthrough.spec.trace_settings import FormatName
from runthrough.traces.formats.base import SESSION_KEYS, Format
from runthrough.traces.json_values import Json, as_list, as_object, as_text, dumps, first
from runthrough.traces.trace import Piece, Span, Unreadable

SESSION_ATTRIBUTES = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "conversation.id", "gen_ai.session.id"),
    *SESSION_KEYS,
    *("gen_ai.thread.id", "gcp.vertex.agent.session_id", "langsmith.metadata.session_id"),
)

_RESOURCES = ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "scopeLogs", "scope_logs", "instrumentationLibrarySpans")
_TRACE_IDS = ("traceId", "trace_id", "traceID", "TraceId", "context.trace_id")
_SPAN_IDS = ("spanId", "span_id", "spanID", "SpanId", "context.span_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parentId", "parentSpanID", "ParentSpanId")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "start_timestamp", "timestamp")
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", "end_timestamp")
_LOG_TIMES = ("timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_time_unix_nano", "timestamp")
_ATTRIBUTES = ("attributes", "tags", "SpanAttributes", "span_attributes")
_DROPPED = ("droppedAttributesCount", "dropped_attributes_count", "droppedEventsCount", "dropped_events_count")
_METADATA_PREFIXES = ("metadata.", "traceloop.association.properties.", "ai.telemetry.metadata.")
_SIGNS = frozenset((*_RESOURCES, *_TRACE_IDS, "context", "spanContext", "resource"))
_SPAN_SIGNS = frozenset((*_ATTRIBUTES, *_PARENT_IDS, *_STARTS[:-1], "body", "duration"))
_REMOTE_PARENT = 0x200


class Otel(Format):
    names = ("otel", "openinference")
    looks_for = "OpenTelemetry or OpenInference spans (resourceSpans, or trace and span ids)"

    def recognises(self, record: Json) -> bool:
        if _SIGNS.isdisjoint(record) or "messages" in record:
            return False
        if first(record, _RESOURCES) or ("resource" in record and first(record, _LOG_TIMES)):
            return True
        return all(_ids(record)) and not _SPAN_SIGNS.isdisjoint(record) and "role" not in record

    def name(self, record: Json) -> FormatName:
        text = dumps(record)
        return "openinference" if "openinference" in text or '"span_kind"' in text else "otel"

    def read(self, record: Json) -> Iterator[Piece]:
        if not first(record, _RESOURCES):
            yield from self._span_or_log(record, record)
        for resource in as_list(first(record, _RESOURCES)):
            for scope in as_list(first(resource, _SCOPES)):
                for inner in as_list(first(scope, ("spans", "logRecords", "log_records"))):
                    yield from self._span_or_log(inner, resource)

    def _span_or_log(self, record: Json, holder: Json) -> Iterator[Piece]:
        trace_id, span_id = _ids(record)
        attributes = _attributes(first(record, _ATTRIBUTES))
        attributes |= _flat({key[11:]: value for key, value in record.items() if key.startswith("attributes.")})
        resource = _attributes(as_object(holder.get("resource")).get("attributes"))
        metadata = _metadata(attributes)
        session = self.session(attributes, metadata, resource, usual=SESSION_ATTRIBUTES)
        if "body" not in record and not record.keys() & {"timeUnixNano", "time_unix_nano", "eventName"}:
            if not trace_id or not span_id:
                yield Unreadable("a span has no trace id or no span id")
                return
            span = Span(trace_id=trace_id, span_id=span_id, attributes=attributes, session=session, metadata=metadata)
            yield self._filled(span, record)
            return
        name = str(first(record, ("eventName", "event_name")) or attributes.get("event.name"))
        body = as_object(_plain(record.get("body")))
        if not name.startswith("gen_ai.") and not body.keys() & {"input", "output"}:
            return  # the program's ordinary logging
        if not trace_id or not span_id:
            yield Unreadable("a message was logged outside any span, so its conversation is not known")
            return
        time = first(record, _LOG_TIMES)
        logs = [(int(time) if str(time).isdigit() else 0, name, attributes | body)]
        yield Span(
            trace_id=trace_id, span_id=span_id, end=self.clock.read(time, in_utc=True), logs=logs, session=session
        )

    def _filled(self, span: Span, record: Json) -> Span:
        span.name = as_text(first(record, ("name", "operationName", "SpanName", "span_name")))
        span.start = self.clock.read(first(record, _STARTS), in_utc=True)
        span.end = self.clock.read(first(record, _ENDS), in_utc=True)
        if span.start and not span.end and isinstance(record.get("duration"), int):
            span.end = span.start + timedelta(microseconds=record["duration"])
        span.parent_id = _parent(record)
        span.lost_content = any(int(record.get(key) or 0) for key in _DROPPED)
        if kind := record.get("span_kind"):
            span.attributes.setdefault("openinference.span.kind", kind)
        for event in map(as_object, as_list(first(record, ("events", "span_events", "logs")))):
            fields = _attributes(first(event, ("attributes", "fields")))
            span.events.append((str(first(event, ("name", "event_name")) or fields.get("event")), fields))
        status = as_object(record.get("status")) or {"code": record.get("status")}
        code = first(status, ("code", "status_code")) or record.get("status_code")
        code = str(code or span.attributes.get("otel.status_code")).upper()
        if code == "2" or code.endswith("ERROR") or first(span.attributes, ("error.type", "error")):
            raised = (fields.get("exception.message") for name, fields in span.events if name == "exception")
            reason = first(status, ("message", "description")) or record.get("status_message") or next(raised, None)
            span.error = as_text(reason or span.attributes.get("error.type") or "the call failed")
        return span


def _ids(record: Json) -> tuple[str | None, str | None]:
    context = as_object(first(record, ("context", "spanContext")))
    trace_id = first(record, _TRACE_IDS) or first(context, _TRACE_IDS)
    return _id(trace_id), _id(first(record, _SPAN_IDS) or first(context, _SPAN_IDS) or record.get("id"))


def _id(value: Any) -> str | None:
    text = (as_text(value) or "").removeprefix("0x")
    return text if text.strip("0") else None


def _parent(record: Json) -> str | None:
    """The parent that this export should hold. One in another service, such as a gateway, is no loss."""
    if int(record.get("flags") or 0) & _REMOTE_PARENT or str(record.get("kind")).upper().endswith("SERVER"):
        return None
    links = [*as_list(record.get("references")), first(record, ("parentSpanContext", "parent"))]
    return _id(first(record, _PARENT_IDS) or first(as_object(links[0]), _SPAN_IDS))


def _attributes(value: Any) -> Json:
    if pairs := as_list(value):
        return {pair["key"]: _plain(pair.get("value")) for pair in pairs if isinstance(pair, dict)}
    return _flat(as_object(value))


def _flat(nested: Json, prefix: str = "") -> Json:
    """Dotted names again, where a back end has nested them. Values that are content stay whole."""
    flat: Json = {}
    for key, value in nested.items():
        whole = key.endswith(("value", "arguments", "result", "content", "message", "metadata", "args"))
        if isinstance(value, dict) and not whole:
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[f"{prefix}{key}"] = value
    return flat


def _plain(value: Any) -> Any:
    """OTLP's typed value as a plain one."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    ((kind, inner),) = value.items()
    match kind.replace("_v", "V"):
        case "arrayValue":
            return [_plain(each) for each in inner.get("values", [])]
        case "kvlistValue":
            return _attributes(inner.get("values"))
        case "intValue":
            return int(inner)
        case "stringValue" | "doubleValue" | "boolValue" | "bytesValue":
            return inner
    return value


def _metadata(attributes: Json) -> Json:
    own = dict(as_object(attributes.get("metadata")))
    for key, value in attributes.items():
        own |= {key.removeprefix(prefix): value for prefix in _METADATA_PREFIXES if key.startswith(prefix)}
    named = {"user_id": first(attributes, ("user.id", "enduser.id")), "tags": attributes.get("tag.tags")}
    return own | {key: value for key, value in named.items() if value} | ({"metadata": own} if own else {})
