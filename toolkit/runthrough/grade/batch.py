"""Some whole conversations of one run, laid out for rule queries."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import duckdb
import polars as pl

from runthrough.spec.config import Config
from runthrough.spec.hashes import digest
from runthrough.store.folders import Folder, RunFolder
from runthrough.store.run_tables import CHANGES, CONVERSATIONS, EVENTS
from runthrough.store.transcript import Event
from runthrough.store.views import Stream

BATCH_BYTES = 96 * 2**20
END = "<end of conversation>"
"""The target that has one row after each conversation's last event."""

_OF_CONVERSATION = ("lost_start", "lost_end", "scenario_id", "context")


def batches_of(run: RunFolder) -> Iterator[list[Folder]]:
    """The run's parts in groups that are large enough to be worth a query, and small enough for memory."""
    group: list[Folder] = []
    size = 0
    for part in run.parts():
        own = sum(file.stat().st_size for file in part.files(EVENTS))
        if group and size + own > BATCH_BYTES:
            yield group
            group, size = [], 0
        group.append(part)
        size += own
    if group:
        yield group


def view_of(targets: Sequence[str]) -> str:
    """The name under which `Batch.provide` offers these targets' events."""
    return f"events_{digest(sorted(targets))}"


class Batch:
    """Conversations are numbered `c`, from 0. Every event carries what a condition can name at it."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        config: Config,
        run: dict[str, Any],
        parts: Sequence[Folder] = (),
        without: pl.Series | None = None,
    ) -> None:
        self.connection, self.config, self.run, self.parts = connection, config, run, parts
        self.production = run["origin"] == "production"
        conversations = pl.concat([CONVERSATIONS.frame(), *(part.read(CONVERSATIONS) for part in parts)])
        if without is not None:
            conversations = conversations.filter(~pl.col("conversation_id").is_in(without.implode()))
        self.conversations = conversations.with_row_index("c").rename({"metadata": "context"})
        self._views: set[str] = set()

    @cached_property
    def events(self) -> pl.DataFrame:
        """In order of conversation and `seq`."""
        events = pl.concat([EVENTS.frame(), *(part.read(EVENTS) for part in self.parts)])
        own = self.conversations.select("conversation_id", "c", *_OF_CONVERSATION)
        events = events.join(own, on="conversation_id", maintain_order="left").drop("conversation_id")
        if not events["c"].is_sorted():
            events = events.sort("c", "seq")
        return events.with_columns(now=self._now(), history=pl.col("history").fill_null(False), **_said(lag=1))

    @cached_property
    def changes(self) -> pl.DataFrame:
        changes = pl.concat([CHANGES.frame(), *(part.read(CHANGES) for part in self.parts)])
        return changes.join(self.conversations.select("conversation_id", "c"), on="conversation_id").sort("c", "seq")

    def provide(self, targets: Sequence[str]) -> None:
        """Offer queries the events of these tools, `caller`, `agent` or `END`, as `view_of(targets)`."""
        if (name := view_of(targets)) not in self._views:
            self._views.add(name)
            self.register(name, self._ends() if END in targets else self._events_of(targets))

    def register(self, name: str, frame: pl.DataFrame) -> None:
        self.connection.register(name, Stream(frame))

    def query(self, sql: str) -> pl.DataFrame:
        return pl.DataFrame(self.connection.sql(sql))

    def transcript(self, c: int) -> list[Event]:
        start, end = self._bounds.get(c, (0, 0))
        return [Event(*row) for row in self._transcripts[start:end].iter_rows()]

    def close(self) -> None:
        for name in self._views:
            self.connection.unregister(name)

    @cached_property
    def _transcripts(self) -> pl.DataFrame:
        return self.events.select(Event.__struct_fields__)

    @cached_property
    def _bounds(self) -> dict[int, tuple[int, int]]:
        runs = self.events.select(pl.col("c").rle()).unnest("c").with_columns(end=pl.col("len").cum_sum())
        return {c: (end - length, end) for length, c, end in runs.iter_rows()}

    @cached_property
    def _calls(self) -> pl.DataFrame:
        return self.events.filter(pl.col("kind").is_in(["tool_call", "tool_result"]))

    def _events_of(self, targets: Sequence[str]) -> pl.DataFrame:
        # A call or result with no name could be of any tool.
        called = pl.col("tool").is_in(targets).fill_null(True)
        speakers = [target for target in targets if target in ("caller", "agent")]
        frames = [self._calls.filter(called)] if len(speakers) < len(targets) else []
        frames += [self.events.filter(pl.col("kind") == speaker) for speaker in speakers]
        return pl.concat(frames)

    def _ends(self) -> pl.DataFrame:
        last = self.events.with_columns(**_said(lag=0)).filter(pl.col("c").ne_missing(pl.col("c").shift(-1)))
        return last.with_columns(
            pl.col("seq", "step") + 1,
            *(pl.lit(None, pl.String).alias(name) for name in ("text", "tool", "args", "result", "error")),
            *(pl.when(~pl.col("lost_end")).then(name).alias(name) for name in ("caller_said", "agent_said")),
            kind=pl.lit("end"),
            history=False,
        )

    def _now(self) -> pl.Expr:
        if not self.production:
            return pl.lit(self.run["now"], EVENTS.dtypes["time"])
        fallback = self.config.traces.now and self.config.in_zone(self.config.traces.now)
        return pl.col("time").fill_null(pl.lit(fallback, pl.Datetime("us", "UTC")))


def _said(*, lag: int) -> dict[str, pl.Expr]:
    """Each side's last message, `lag` events back or earlier: '' if there is none, null if it may have been lost."""
    columns = {}
    for side in "caller", "agent":
        c, text = (pl.when(pl.col("kind") == side).then(name).shift(lag).forward_fill() for name in ("c", "text"))
        columns[f"{side}_said"] = pl.when(c == pl.col("c")).then(text).when(~pl.col("lost_start")).then(pl.lit(""))
    return columns
