"""The spans of one session, or of one lone trace, as a conversation."""

from collections import defaultdict
from collections.abc import Iterable

from runthrough.traces.messages import MessageReader
from runthrough.traces.spans.steps import began, trace_steps
from runthrough.traces.spans.timeline import Timeline
from runthrough.traces.trace import Origin, Span, Trace


def join_spans(pieces: Iterable[tuple[Origin, Span]], session: str | None, reader: MessageReader) -> Trace:
    traces: defaultdict[str, list[Span]] = defaultdict(list)
    for span in _whole_spans(pieces):
        traces[span.trace_id].append(span)
    joined = Trace([], session, id_names="session" if session else "trace")
    timeline = Timeline()
    for spans in _in_order(traces):
        steps = trace_steps(spans, reader)
        timeline.add_trace(steps)
        joined.external_id = joined.external_id or spans[0].trace_id
        joined.lost_start |= steps.lost_start or any(span.after and span.after not in traces for span in spans)
        joined.lost_end = steps.lost_end if steps.steps else joined.lost_end
        for span in sorted(spans, key=lambda span: (span.parent_id is not None, began(span))):
            joined.metadata = span.metadata | joined.metadata
    joined.items = timeline.items()
    # Calls that nobody asked for: the spans with the caller's words are gone.
    joined.lost_start |= all(item.kind != "caller" for item in joined.items)
    return joined


def _in_order(traces: dict[str, list[Span]]) -> list[list[Span]]:
    """By time, and where times tie, each after the one that it goes on from."""
    depths: dict[str, int] = {}
    for trace_id in traces:
        chain: list[str] = []
        link: str | None = trace_id
        while link is not None and link in traces and link not in depths:
            depths[link] = 0
            chain.append(link)
            link = traces[link][0].after
        for depth, each in enumerate(reversed(chain), depths.get(link or "", -1) + 1):
            depths[each] = depth
    return sorted(traces.values(), key=lambda spans: (min(map(began, spans)), depths[spans[0].trace_id]))


def _whole_spans(pieces: Iterable[tuple[Origin, Span]]) -> Iterable[Span]:
    """Each span once, with what all of its pieces say."""
    spans: dict[tuple[str, str], Span] = {}
    files: dict[tuple[str, str], str] = {}
    for origin, piece in pieces:
        key = (piece.trace_id, piece.span_id)
        span = spans.setdefault(key, piece)
        if span is piece:
            files[key] = origin.file
            continue
        # Exports overlap, but within one a message that is logged twice was said twice.
        logs = span.logs + [log for log in piece.logs if origin.file == files[key] or log not in span.logs]
        for name in Span.__struct_fields__:
            if (value := getattr(piece, name)) and not (piece.logs and getattr(span, name)):
                setattr(span, name, value)
        span.logs = logs
    return spans.values()
