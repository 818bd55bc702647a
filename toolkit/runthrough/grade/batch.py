"""Some whole conversations of one run, laid out for rule queries."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import duckdb
import polars as pl

from runthrough.spec.config import Config
from runthrough.spec.hashes import digest
from runthrough.store.folders import Folder, RunFolder
from runthrough.store.run_tables import CHANGES, CONVERSATIONS, EVENTS
from runthrough.store.table import Table
from runthrough.store.transcript import Event
from runthrough.store.views import in_place

BATCH_EVENTS = 1_000_000
BATCH_BYTES = 600 * 2**20
END = "<end of conversation>"
"""The target that has one row after each conversation's last event."""

_OF_CONVERSATION = ("conversation_id", "scenario_id", "trial", "lost_start", "lost_end", "failure_kind", "failure")
SAID = ("caller_said", "agent_said")


def batches_of(run: RunFolder) -> Iterator[list[Folder]]:
    """The run's parts in groups that are large enough to be worth a query, and small enough for memory."""
    group: list[Folder] = []
    size = 0.0
    for part in run.parts():
        own = max(part.size(EVENTS) / BATCH_BYTES, part.height(EVENTS) / BATCH_EVENTS)
        if group and size + own > 1:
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
    """Conversations are numbered `c`, from 0."""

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
        clock: datetime | None = config.traces.now if self.production else run["now"]
        self.clock = clock and config.in_zone(clock)
        conversations = self._read(CONVERSATIONS, *_OF_CONVERSATION)
        if without is not None:
            conversations = conversations.filter(~pl.col("conversation_id").is_in(without.implode()))
        self.conversations = conversations.rechunk().with_row_index("c")
        self._views: dict[str, pl.DataFrame] = {}
        self._registered: dict[str, pl.DataFrame] = {}

    @cached_property
    def events(self) -> pl.DataFrame:
        """In order of conversation and `seq`."""
        events = self._read(EVENTS)
        # A join would copy every text. Looking up each stretch of one conversation's events moves none.
        stretch = events["conversation_id"].rle_id()
        firsts = events.select("conversation_id").filter(stretch.ne_missing(stretch.shift()))
        numbered = self.conversations.select("conversation_id", "c")
        c = firsts.join(numbered, on="conversation_id", how="left", maintain_order="left")["c"].gather(stretch)
        # In one block now, or polars would copy the parts' rows together again for each later selection.
        events = events.drop("conversation_id").rechunk().with_columns(c)
        if c.has_nulls():
            events = events.drop_nulls("c")
        if not events["c"].is_sorted():
            events = events.sort("c", "seq")
        lost = self.conversations.select("lost_start", "lost_end")[events["c"]]
        return events.with_columns(*lost, pl.col("history").fill_null(False), now=self._now()).with_row_index("row")

    @cached_property
    def contexts(self) -> pl.Series:
        """Each conversation's context as JSON, by `c`."""
        stored = self._read(CONVERSATIONS, "conversation_id", "metadata")
        return stored.filter(pl.col("conversation_id").is_in(self.conversations["conversation_id"].implode()))[
            "metadata"
        ]

    @cached_property
    def changes(self) -> pl.DataFrame:
        changes = self._read(CHANGES)
        return changes.join(self.conversations.select("conversation_id", "c"), on="conversation_id").sort("c", "seq")

    def events_of(self, targets: Sequence[str]) -> pl.DataFrame:
        """The events of these tools, `caller`, `agent` or `END`."""
        if (name := view_of(targets)) not in self._views:
            self._views[name] = self._ends() if END in targets else self._of(targets)
        return self._views[name]

    def provide(self, targets: Sequence[str], said: Sequence[str] = ()) -> None:
        """Offer queries `events_of(targets)`, as `view_of(targets)`.

        Of `SAID`, whose texts are costly to copy, they get only those asked for.
        """
        name, view = view_of(targets), self.events_of(targets)
        if lacking := [self._said(view, column) for column in said if column not in view]:
            self._views[name] = view.with_columns(lacking)
        self.register(name, self._views[name])

    def register(self, name: str, frame: pl.DataFrame) -> None:
        if self._registered.get(name) is not frame:
            self.connection.register(name, in_place(frame))
            self._registered[name] = frame

    def query(self, sql: str) -> pl.DataFrame:
        # A relation is bound once when it is made and again when it is read, and a rule takes long to bind.
        self.connection.execute(f"create or replace temp table found as {sql}")
        return pl.DataFrame(self.connection.table("found"))

    def transcript(self, c: int) -> list[Event]:
        start, end = self._bounds.get(c, (0, 0))
        return [Event(*row) for row in self._transcripts[start:end].iter_rows()]

    def close(self) -> None:
        for name in self._registered:
            self.connection.unregister(name)

    def _read(self, table: Table, *columns: str) -> pl.DataFrame:
        files = [file for part in self.parts for file in part.files(table)]
        return table.scan(files).select(columns or pl.all()).collect()

    @cached_property
    def _transcripts(self) -> pl.DataFrame:
        return self.events.select(Event.__struct_fields__)

    @cached_property
    def _bounds(self) -> dict[int, tuple[int, int]]:
        runs = self.events.select(pl.col("c").rle()).unnest("c").with_columns(end=pl.col("len").cum_sum())
        return {c: (end - length, end) for length, c, end in runs.iter_rows()}

    @cached_property
    def _calls(self) -> dict[tuple[str | None, ...], pl.DataFrame]:
        """By tool."""
        calls = self.events.filter((self.events["kind"] == "tool_call") | (self.events["kind"] == "tool_result"))
        return calls.partition_by("tool", as_dict=True)

    def _of(self, targets: Sequence[str]) -> pl.DataFrame:
        speakers = {target for target in targets if target in ("caller", "agent")}
        found = [self.events.filter(self.events["kind"] == speaker) for speaker in speakers]
        if tools := set(targets) - speakers:
            # A call or result with no name could be of any tool.
            found += [self._calls[tool,] for tool in (*tools, None) if (tool,) in self._calls]
        return found[0] if len(found) == 1 else pl.concat([self.events.clear(), *found]).sort("row")

    def _ends(self) -> pl.DataFrame:
        last = self.events.filter(pl.col("c").ne_missing(pl.col("c").shift(-1)))
        return last.with_columns(
            pl.col("seq", "step", "row") + 1,
            *(pl.lit(None, pl.String).alias(name) for name in ("text", "tool", "args", "result", "error")),
            kind=pl.lit("end"),
            history=False,
        )

    def _now(self) -> pl.Expr:
        clock = pl.lit(self.clock and self.clock.astimezone(UTC), EVENTS.dtypes["time"])
        return pl.col("time").fill_null(clock) if self.production else clock

    def _said(self, view: pl.DataFrame, column: str) -> pl.Expr:
        """That side's last message before each event: '' if there is none, null if it may have been lost."""
        spoke = pl.when(kind=column.removesuffix("_said")).then("row").forward_fill()
        rows = pl.concat([pl.Series([None], dtype=pl.UInt32), self.events.select(spoke).to_series()]).gather(
            view["row"]
        )
        own = pl.lit(self.events["c"].gather(rows)) == pl.col("c")
        said = pl.when(own).then(self.events["text"].gather(rows)).when(~pl.col("lost_start")).then(pl.lit(""))
        return pl.when(~(pl.col("lost_end") & (pl.col("kind") == "end"))).then(said).alias(column)
