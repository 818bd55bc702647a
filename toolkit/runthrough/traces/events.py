"""From a trace's items to its events: results join their calls, and what was lost is noted."""

import re
from collections import deque
from typing import Any

from runthrough.spec.trace_settings import TraceSettings
from runthrough.store.transcript import Event, Transcript
from runthrough.traces.json_values import as_text, at_path, dumps, is_json, loads, object_text, unpacked
from runthrough.traces.trace import Item, Trace

_CONTROL_TOKEN = re.compile(r"\s*###[A-Z][A-Z_ -]*###\s*")


class EventBuilder:
    def __init__(self, settings: TraceSettings) -> None:
        self.tool_names = settings.tool_names
        self.error_starts = tuple(settings.errors.starts_with)
        self.error_fields = [(field, f'"{field.rpartition(".")[2]}') for field in settings.errors.fields]
        self.error_pattern = re.compile(settings.errors.matches) if settings.errors.matches else None

    def build(self, trace: Trace) -> list[Event]:
        """The trace's events. Sets its `lost_start` and `lost_end` where the items show them."""
        transcript = Transcript()
        waiting: deque[tuple[Item, Event]] = deque()
        owes_answer = False
        for item in trace.items:
            kind, time = item.kind, item.time or trace.time
            if kind == "result":
                call = _take_call(waiting, item)
                if call is None:
                    call = transcript.call(self._tool(item), None, time, together=False)
                    call.kind, trace.lost_start = "tool_result", True
                result, error = self._outcome(item)
                transcript.answer(call, result=result, error=error)
                owes_answer = owes_answer or call.kind != "caller_call"
            elif kind == "tool_call" or kind == "caller_call":
                call = transcript.call(self._tool(item), arguments(item.value), time, together=item.together)
                call.kind = kind
                waiting.append((item, call))
            elif kind != "caller" or "###" not in item.value or not _CONTROL_TOKEN.fullmatch(item.value):
                transcript.say(kind, item.value, time)
                owes_answer = owes_answer and kind != "agent"
        trace.lost_end = trace.lost_end or owes_answer or bool(waiting)
        return transcript.events

    def _tool(self, item: Item) -> str | None:
        return item.tool and self.tool_names.get(item.tool, item.tool)

    def _outcome(self, item: Item) -> tuple[str | None, str | None]:
        """The result as JSON, or else why the call failed."""
        value = item.value
        if isinstance(value, str) and value.startswith(("{", "[")) and is_json(value):
            text = result = value
        else:
            value = _decoded(value)
            result = dumps(value)
            text = value if isinstance(value, str) else result
        if item.failed:
            return None, text if value else "the call failed"
        if text.lstrip().startswith(self.error_starts) or (self.error_pattern and self.error_pattern.search(text)):
            return None, text
        for field, quoted in self.error_fields:
            if quoted in result and (error := at_path(result, field)):
                return None, text if error is True else as_text(error)
        return result, None


def _decoded(value: Any) -> Any:
    value = unpacked(value)
    return loads(value) if isinstance(value, str) and is_json(value) else value


def _take_call(waiting: deque[tuple[Item, Event]], result: Item) -> Event | None:
    """The earliest unanswered call of the result's id; where either has none, of its tool."""
    for position, (call, event) in enumerate(waiting):
        if call.call_id and result.call_id:
            matches = call.call_id == result.call_id
        else:
            matches = result.tool in (None, call.tool)
        if matches:
            del waiting[position]
            return event
    return None


def arguments(value: Any) -> str:
    """A JSON object, or a JSON string that holds what did not parse as one."""
    if isinstance(value, str):
        if (whole := object_text(value)) is not None:
            return whole
        try:
            parsed = loads(value.strip() or "{}")
            parsed = loads(parsed) if isinstance(parsed, str) else parsed
        except ValueError:
            return dumps(value)
        value = parsed if isinstance(parsed, dict | None) else value
    if value is None:
        return "{}"
    return dumps(value if isinstance(value, dict) else as_text(value))
