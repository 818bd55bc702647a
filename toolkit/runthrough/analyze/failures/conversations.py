"""Some whole conversations, laid out for finding failures in them."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from runthrough.store.folders import Folder
from runthrough.store.run_tables import CONVERSATIONS, EVENTS

ID = "conversation_id"


class Conversations:
    """One part of an import. Each event has its `turn`: how many caller messages the part has had by then."""

    def __init__(self, part: Folder) -> None:
        self.part = part

    @cached_property
    def events(self) -> pl.DataFrame:
        own = self.part.read(CONVERSATIONS).select(ID, "lost_start", "lost_end")
        events = self.part.read(EVENTS).join(own, on=ID, maintain_order="left")
        return events.with_columns(turn=(pl.col("kind") == "caller").cum_sum())

    @cached_property
    def calls(self) -> pl.DataFrame:
        return self.events.filter(pl.col("kind") == "tool_call", pl.col("tool").is_not_null())

    @cached_property
    def tools(self) -> list[str]:
        return self.calls["tool"].unique().to_list()

    def tool_is(self, test: Callable[[str], bool]) -> pl.Expr:
        return pl.col("tool").is_in(pl.Series(list(filter(test, self.tools)), dtype=pl.String).implode())
