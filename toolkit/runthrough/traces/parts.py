"""Conversations gathered into the parts of a run."""

import hashlib
import shutil
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import CONVERSATIONS, EVENTS
from runthrough.store.table import Table
from runthrough.store.transcript import Event
from runthrough.traces.json_values import dumps
from runthrough.traces.trace import Item, Origin, Trace

MAX_CONVERSATIONS = 10_000
MAX_EVENTS = 250_000
MAX_BYTES = 48 * 2**20  # small enough that each part is built in the memory of the one before

# Python's objects are several times the size of a frame, and are quicker to convert while still in the cache.
_BATCH_EVENTS = 5_000
_COLUMNS = (
    *("conversation_id", "external_id", "completeness", "lost_start", "lost_end", "metadata", "started_at"),
    *("source", "fingerprint"),
)


class PartWriter:
    """Holds one part at most. Call `flush` after the last conversation."""

    def __init__(self, run: RunFolder, run_id: str) -> None:
        self.run, self.run_id = run, run_id
        self.prefix = uuid.uuid4().hex[:10]
        self.count = 0
        self._rows: list[tuple[Any, ...]] = []
        self._events: list[Event] = []
        self._lengths: list[int] = []
        self._frames: list[tuple[pl.DataFrame, pl.DataFrame]] = []
        self._held = (0, 0, 0.0)

    def add(self, trace: Trace, events: list[Event], origin: Origin) -> None:
        partial = trace.lost_start or trace.lost_end
        row = (
            f"{self.prefix}-{self.count + 1:07}",
            trace.external_id,
            "partial" if partial else "complete",
            trace.lost_start,
            trace.lost_end,
            dumps(trace.metadata),
            events[0].time or next((event.time for event in events if event.time), None),
            str(origin),
            _fingerprint(trace),
        )
        self.count += 1
        self._rows.append(row)
        self._events += events
        self._lengths.append(len(events))
        if len(self._events) >= _BATCH_EVENTS or len(self._rows) >= MAX_CONVERSATIONS // 20:
            self._convert()

    def flush(self) -> None:
        self._convert()
        self._write()

    def rewrite(self, *, without: pl.Series, lost_start: pl.Series) -> None:
        """Take some conversations out of the parts already written, mark others, and join what is left."""
        marked = pl.col("conversation_id").is_in(lost_start.implode())
        written = self.run.parts()
        for part in written:
            conversations = part.read(CONVERSATIONS).filter(~pl.col("conversation_id").is_in(without.implode()))
            conversations = conversations.with_columns(
                lost_start=pl.col("lost_start") | marked,
                completeness=pl.when(marked).then(pl.lit("partial")).otherwise("completeness"),
            )
            if conversations.height:
                kept = pl.col("conversation_id").is_in(conversations["conversation_id"].implode())
                self._hold(conversations, part.read(EVENTS).filter(kept))
        self._write()
        for part in written:
            shutil.rmtree(part.path)

    def _convert(self) -> None:
        if not self._rows:
            return
        conversations = _frame(CONVERSATIONS, dict(zip(_COLUMNS, zip(*self._rows, strict=True), strict=True)))
        ids = conversations["conversation_id"].repeat_by(pl.Series(self._lengths)).explode()
        events = _frame(EVENTS, _columns(self._events)).insert_column(0, ids)
        self._rows, self._events, self._lengths = [], [], []
        self._hold(conversations, events)

    def _hold(self, conversations: pl.DataFrame, events: pl.DataFrame) -> None:
        size = (conversations.height, events.height, conversations.estimated_size() + events.estimated_size())
        limits = (MAX_CONVERSATIONS, MAX_EVENTS, MAX_BYTES)
        if any(held + more > limit for held, more, limit in zip(self._held, size, limits, strict=True)):
            self._write()
        self._frames.append((conversations, events))
        self._held = (self._held[0] + size[0], self._held[1] + size[1], self._held[2] + size[2])

    def _write(self) -> None:
        if not self._frames:
            return
        conversations, events = (pl.concat(frames, rechunk=True) for frames in zip(*self._frames, strict=True))
        self._frames, self._held = [], (0, 0, 0.0)
        with self.run.new_part() as part:
            part.write(CONVERSATIONS, conversations.with_columns(run_id=pl.lit(self.run_id)))
            part.write(EVENTS, events)


def _frame(table: Table, columns: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, values, table.dtypes[name]) for name, values in columns.items()])


def _columns(events: list[Event]) -> dict[str, Sequence[Any]]:
    # Spelled out, this takes less than half the time of a loop over the names.
    return {
        "seq": [event.seq for event in events],
        "step": [event.step for event in events],
        "time": [event.time for event in events],
        "kind": [event.kind for event in events],
        "text": [event.text for event in events],
        "tool": [event.tool for event in events],
        "args": [event.args for event in events],
        "result": [event.result for event in events],
        "error": [event.error for event in events],
        "answered_at": [event.answered_at for event in events],
    }


def _fingerprint(trace: Trace) -> str:
    """The same for every copy of a conversation, however short. Unrelated conversations may share it too.

    It starts with what the conversation is known by: `i`ts id, its `s`ession, or its opening, with a `t`race's id
    or with `n`one.
    """
    mark, known_by = trace.external_id, "s" if trace.id_names == "session" else "i"
    if mark is None or trace.id_names == "trace":
        opening = next((item for item in trace.items if item.kind == "caller"), Item("caller", ""))
        # A trace that repeats the opening of another gives it its own time.
        known_by, time = ("t", None) if trace.id_names == "trace" else ("n", opening.time)
        mark = f"{time}{opening.value.strip()}"
    return known_by + hashlib.blake2b(mark.encode(), digest_size=8).hexdigest()
