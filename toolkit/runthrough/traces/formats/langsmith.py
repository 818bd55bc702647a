"""LangSmith runs: exported whole, nested under `child_runs`, or as a post with a later patch."""

from collections.abc import Iterator
from typing import Literal

from runthrough.traces.formats.base import Format
from runthrough.traces.json_values import Json, as_list, as_object, as_text, first
from runthrough.traces.trace import Piece, Span

_KINDS: dict[str, Literal["model", "tool"]] = {"llm": "model", "chat_model": "model", "tool": "tool"}
_OWN_METADATA = ("ls_", "langgraph_", "LANGSMITH_", "LANGCHAIN_", "checkpoint_", "revision_id")


class LangSmith(Format):
    names = ("langsmith",)
    looks_for = "LangSmith runs (run_type or dotted_order)"

    def recognises(self, record: Json) -> bool:
        return ("run_type" in record or "dotted_order" in record) and ("id" in record or "run_id" in record)

    def read(self, record: Json, trace_id: str | None = None, parent_id: str | None = None) -> Iterator[Piece]:
        run_id = str(first(record, ("id", "run_id")))
        # Each step of the order is a time, "Z", and the id of a run on the way down from the root.
        path = [step.partition("Z")[2] for step in str(record.get("dotted_order") or "").split(".") if step]
        parent_id = as_text(record.get("parent_run_id")) or parent_id or (path[-2] if len(path) > 1 else None)
        trace_id = as_text(record.get("trace_id")) or trace_id or (path[0] if path else parent_id or run_id)
        metadata = as_object(as_object(record.get("extra")).get("metadata") or record.get("metadata"))
        yield Span(
            trace_id=trace_id,
            span_id=run_id,
            parent_id=parent_id,
            kind=_KINDS.get(str(record.get("run_type")).lower()),
            name=as_text(record.get("name")),
            start=self.clock.read(record.get("start_time"), in_utc=True),
            end=self.clock.read(record.get("end_time"), in_utc=True),
            input=record.get("inputs"),
            output=record.get("outputs") or None,
            error=as_text(record.get("error")),
            # A run's own `session_id` is its project, not its conversation.
            session=self.session(metadata, record) if self.settings.group_by else self.session(metadata),
            metadata={key: value for key, value in metadata.items() if not key.startswith(_OWN_METADATA)},
        )
        for child in as_list(record.get("child_runs")):
            yield from self.read(child, trace_id, run_id)
