"""Langfuse traces and observations, from the download button, the API or a batch export."""

from collections.abc import Iterator
from typing import Literal

from runthrough.traces.formats.base import Format, with_own_metadata
from runthrough.traces.formats.otel import SESSION_ATTRIBUTES
from runthrough.traces.json_values import Json, as_list, as_object, as_text, first, without
from runthrough.traces.trace import Piece, Span

_KINDS: dict[str, Literal["model", "tool"]] = {"GENERATION": "model", "TOOL": "tool"}
_TYPES = (*_KINDS, "SPAN", "EVENT", "AGENT", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_TRACE_SIGNS = ("projectId", "project_id", "htmlPath", "bookmarked")
_TRACE_FIELDS = ("name", "userId", "user_id", "tags", "environment", "release", "version")
_OTEL_METADATA = ("attributes", "resourceAttributes", "scope")


class Langfuse(Format):
    names = ("langfuse",)
    looks_for = "Langfuse traces and observations"

    def recognises(self, record: Json) -> bool:
        if "observations" in record:
            return any(map(_is_observation, as_list(record["observations"]))) or _is_trace(record.get("trace", record))
        return _is_observation(record) or _is_trace(record)

    def read(self, record: Json) -> Iterator[Piece]:
        if _is_observation(record):
            yield self._observation(record, None)
            return
        trace = as_object(record.get("trace", record))
        trace_id = as_text(trace.get("id"))
        if trace_id:
            metadata = as_object(trace.get("metadata"))
            fields = {key: trace[key] for key in _TRACE_FIELDS if trace.get(key)}
            yield Span(
                trace_id=trace_id,
                span_id=_root(trace_id),
                start=self.clock.read(trace.get("timestamp"), in_utc=True),
                input=trace.get("input"),
                output=trace.get("output"),
                session=self.session(trace, metadata),
                metadata=with_own_metadata(fields | {"metadata": without(metadata, _OTEL_METADATA)}),
            )
        for observation in as_list(record.get("observations") or trace.get("observations")):
            if isinstance(observation, dict):
                yield self._observation(observation, trace_id)

    def _observation(self, record: Json, trace_id: str | None) -> Span:
        metadata = as_object(record.get("metadata"))
        attributes = as_object(metadata.get("attributes"))
        failed = record.get("level") == "ERROR"
        return Span(
            trace_id=str(first(record, ("traceId", "trace_id")) or trace_id),
            span_id=str(record.get("id")),
            parent_id=as_text(first(record, ("parentObservationId", "parent_observation_id"))),
            kind=_KINDS.get(str(record.get("type")).upper()),
            name=as_text(record.get("name")),
            start=self.clock.read(first(record, ("startTime", "start_time")), in_utc=True),
            end=self.clock.read(first(record, ("endTime", "end_time")), in_utc=True),
            input=record.get("input"),
            output=record.get("output"),
            error=as_text(first(record, ("statusMessage", "status_message")) or "the call failed") if failed else None,
            attributes=attributes,
            session=self.session(record, metadata, attributes, usual=SESSION_ATTRIBUTES),
        )


def _root(trace_id: str) -> str:
    """A span id for the trace itself, which must not be that of an observation."""
    return f"trace {trace_id}"


def _is_observation(record: object) -> bool:
    if not isinstance(record, dict) or "type" not in record:
        return False
    return (
        str(record["type"]).upper() in _TYPES and ("startTime" in record or "start_time" in record) and "id" in record
    )


def _is_trace(record: object) -> bool:
    if not isinstance(record, dict) or "timestamp" not in record or "id" not in record or "messages" in record:
        return False
    return "observations" in record or ("input" in record and not record.keys().isdisjoint(_TRACE_SIGNS))
