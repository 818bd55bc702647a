"""Conversations gathered into the parts of a run."""

import hashlib
import shutil
import uuid
from operator import attrgetter
from typing import Any

import polars as pl

from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import CONVERSATIONS, EVENTS
from runthrough.store.transcript import Event
from runthrough.traces.json_values import dumps
from runthrough.traces.trace import Item, Origin, Trace

MAX_CONVERSATIONS = 10_000
MAX_EVENTS = 250_000
MAX_BYTES = 200 * 2**20

# Python's objects are several times the size of a frame, and are quicker to convert while still in the cache.
_BATCH_EVENTS = 4_000


class PartWriter:
    """Holds one part at most. Call `flush` after the last conversation."""

    def __init__(self, run: RunFolder, run_id: str) -> None:
        self.run, self.run_id = run, run_id
        self.prefix = uuid.uuid4().hex[:10]
        self.count = 0
        self._rows: list[tuple[Any, ...]] = []
        self._events: list[Event] = []
        self._sizes: list[int] = []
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
        self._sizes.append(len(events))
        if len(self._events) >= _BATCH_EVENTS or len(self._rows) >= MAX_CONVERSATIONS // 20:
            self._convert()

    def flush(self) -> None:
        self._convert()
        self._write()

    def drop(self, conversation_ids: pl.Series) -> None:
        """Take conversations out of the parts already written, joining what is left of them."""
        kept = ~pl.col("conversation_id").is_in(conversation_ids.implode())
        for part in self.run.parts():
            conversations = part.read(CONVERSATIONS).filter(kept)
            if conversations.height:
                self._hold(conversations, part.read(EVENTS).filter(kept))
            shutil.rmtree(part.path)
        self._write()

    def _convert(self) -> None:
        if not self._rows:
            return
        names = ("conversation_id", "external_id", "completeness", "lost_start", "lost_end", "metadata")
        names += ("started_at", "source", "fingerprint")
        columns = zip(names, zip(*self._rows, strict=True), strict=True)
        conversations = pl.DataFrame([pl.Series(name, values, CONVERSATIONS.dtypes[name]) for name, values in columns])
        ids = conversations["conversation_id"]
        events = [
            pl.select(pl.lit(ids).repeat_by(pl.Series(self._sizes)).explode()).to_series(),
            *(
                pl.Series(name, list(map(attrgetter(name), self._events)), EVENTS.dtypes[name])
                for name in Event.__struct_fields__
                if name != "history"
            ),
        ]
        self._rows, self._events, self._sizes = [], [], []
        self._hold(conversations, pl.DataFrame(events))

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
