"""A conversation from the rows of a chat log, or from the lists of messages that `group_by` puts together."""

from collections import Counter
from typing import Any

from runthrough.traces.json_values import Json
from runthrough.traces.trace import Item, Row, Trace


def join_rows(rows: list[Row]) -> Trace:
    trace = Trace([], rows[0].external_id, _shared([row.metadata for row in rows]))
    waiting: Counter[str | None] = Counter()
    for row in _in_order(rows):
        if row.items is None:
            trace.lost_start = trace.lost_end = True
            continue
        items = row.items
        # A tool's row is its call as well, unless an earlier row was.
        if [item.kind for item in items] == ["tool_call", "result"] and waiting[items[0].tool]:
            items = items[1:]
        for item in items:
            item.time = row.time or item.time
            if item.kind in ("tool_call", "result"):
                tool = item.tool or next(iter(+waiting), None)
                waiting[tool] = max(0, waiting[tool] + (1 if item.kind == "tool_call" else -1))
        trace.items += items
    return trace


def _in_order(rows: list[Row]) -> list[Row]:
    if all(row.seq is not None for row in rows):
        return sorted(rows, key=lambda row: row.seq or 0)
    times = [row.time for row in rows if row.time]
    if len(times) < len(rows):
        return rows
    # In a log that runs newest first, so do the rows that share a second.
    newest_first = times[0] > times[-1] and times == sorted(times, reverse=True)
    return sorted(reversed(rows) if newest_first else rows, key=lambda row: row.time or times[0])


def _shared(metadata: list[Json]) -> Json:
    """The fields that are the same wherever they are filled in. The others are about one message."""
    shared: Json = {}
    differing = set()
    for fields in metadata:
        differing |= {key for key, value in fields.items() if shared.setdefault(key, value) != value}
    return {key: value for key, value in shared.items() if key not in differing}


def join_lists(traces: list[Trace]) -> Trace:
    """Each list is a snapshot of the conversation so far, or else its next part."""
    if all(trace.time for trace in traces):
        traces = sorted(traces, key=lambda trace: trace.time.timestamp() if trace.time else 0)
    joined = Trace([], traces[0].external_id)
    for trace in traces:
        joined.metadata |= trace.metadata
        known, new = _spoken(joined.items), _spoken(trace.items)
        repeated = min(len(known), len(new))
        repeated = repeated if list(map(_words, known[:repeated])) == list(map(_words, new[:repeated])) else 0
        for item in new[repeated:] if known else trace.items:
            item.time = item.time or trace.time
            joined.items.append(item)
    return joined


def _spoken(items: list[Item]) -> list[Item]:
    return [item for item in items if item.kind != "system"]


def _words(item: Item) -> tuple[Any, ...]:
    return item.kind, item.tool, item.value
