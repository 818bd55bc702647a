"""Conversations and occurrences held in memory as numbers, so that narrowing them joins and groups no text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl

from runthrough.analyze.failures.catches import catches
from runthrough.analyze.failures.conversations import ID
from runthrough.store.failure_tables import OCCURRENCES

Period = Literal["day", "week", "month"]

_REPEATED = [name for name, dtype in OCCURRENCES.dtypes.items() if dtype == pl.String and name != ID]
_EXAMPLES = 3
_IS_FIRST = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("failure_id", "c"))


@dataclass(frozen=True)
class Numbered:
    """A conversation's number `c` is its place in `ids`, which are sorted.

    `occurrences` are in order of failure, conversation and event. `caught` has the rules that catch each, by its `n`.
    """

    ids: pl.Series
    conversations: pl.DataFrame
    occurrences: pl.DataFrame
    caught: pl.DataFrame

    @classmethod
    def of(
        cls, conversations: pl.LazyFrame, occurrences: pl.LazyFrame, rules: dict[str, dict[str, Any]], timezone: str
    ) -> Numbered:
        day = pl.col("started_at").dt.convert_time_zone(timezone).dt.date()
        chosen = conversations.select(ID, "started_at", day=day, partial=pl.col("completeness") == "partial")
        known = chosen.collect().sort(ID).with_row_index("c")
        rows = occurrences.cast(dict.fromkeys(_REPEATED, pl.Categorical)).join(known.lazy().select(ID, "c", "day"), ID)
        found = rows.drop(ID).collect().sort(pl.col("failure_id").to_physical(), "c", "seq").with_row_index("n")
        # A rule drafted for a failure has its id. What both find is one failure, not two.
        drafted = found.filter(pl.col("kind") != "rule", pl.col("failure_id").is_in(list(rules)))
        twins = drafted.select("c", kind=pl.lit("rule", pl.Categorical), what="failure_id")
        distinct = found.join(twins, twins.columns, how="anti", maintain_order="left") if twins.height else found
        return cls(known[ID].rechunk(), known.drop(ID), distinct, catches(found, rules))

    def where(self, of_occurrences: list[pl.Expr], of_conversations: list[pl.Expr]) -> Numbered:
        conversations, occurrences = self.conversations, self.occurrences.lazy().filter(pl.lit(True), *of_occurrences)
        if of_conversations:
            conversations = conversations.filter(*of_conversations)
            is_left = pl.repeat(False, len(self.ids), eager=True).scatter(conversations["c"], True)
            occurrences = occurrences.filter(pl.lit(is_left).gather("c"))
        return Numbered(self.ids, conversations, occurrences.collect(), self.caught)

    def as_stored(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Some of `occurrences`, with the columns of that table."""
        return rows.with_columns(pl.lit(self.ids).gather("c")).select(*OCCURRENCES.columns).cast(OCCURRENCES.dtypes)

    def groups(self) -> pl.DataFrame:
        """A row for each failure. Where it starts and who is at fault count once for each conversation."""
        alike = _tally(self._firsts, "failure_id", "kind", "what", "tool", "origin", "fault")
        of_firsts = alike.group_by("failure_id").agg(
            pl.col("kind", "what", "tool").min(), conversations=pl.col("len").sum()
        )
        for name in "origin", "fault":
            counts = alike.group_by("failure_id", name).agg(pl.col("len").sum())
            commonest = pl.col(name).filter(pl.col("len") == pl.max("len")).min()
            of_firsts = of_firsts.join(counts.group_by("failure_id").agg(commonest), "failure_id")
        leading = self._firsts.lazy().filter(pl.col("failure_id").ne_missing(pl.col("failure_id").shift(_EXAMPLES)))
        examples = self.as_stored(leading).group_by("failure_id").agg(examples=pl.col(ID).sort().str.join(", "))
        by_tool = _tally(self.occurrences, "failure_id", "tool", first=pl.min("time"), last=pl.max("time"))
        of_all = by_tool.group_by("failure_id").agg(
            occurrences=pl.col("len").sum(),
            first_seen=pl.min("first"),
            last_seen=pl.max("last"),
            tools=pl.col("tool").drop_nulls().sort().str.join(", ").replace("", None),
        )
        caught = self.caught.lazy().join(self.occurrences.lazy().select("n", "failure_id", "c"), "n")
        of_caught = (
            caught.cast({"failure_id": pl.String, "rule": pl.String})
            .group_by("failure_id")
            .agg(caught=pl.col("c").n_unique(), rules=pl.col("rule").unique().sort())
        )
        whole = of_firsts.join(examples, "failure_id").join(of_all, "failure_id")
        return whole.join(of_caught, "failure_id", how="left").collect()

    def examples(self, failure_id: str, n: int) -> pl.DataFrame:
        own = self._firsts.lazy().filter(failure_id=failure_id)
        return self.as_stored(own.sort("time", "c", descending=[True, False], nulls_last=True).head(n)).collect()

    def by_period(self, every: Period) -> tuple[pl.DataFrame, pl.DataFrame]:
        """How many conversations each `period` has, and how many of them have each failure."""
        period = pl.col("day").dt.truncate({"day": "1d", "week": "1w", "month": "1mo"}[every]).alias("period")

        def counted(rows: pl.DataFrame, *by: str) -> pl.DataFrame:
            days = _tally(rows, "day", *by).drop_nulls("day")
            return days.group_by(period, *by).agg(conversations=pl.col("len").sum()).collect()

        return counted(self.conversations), counted(self._firsts, "failure_id")

    @cached_property
    def _firsts(self) -> pl.DataFrame:
        """Each failure's first occurrence in each conversation."""
        return self.occurrences.filter(_IS_FIRST)


def _tally(rows: pl.DataFrame, *by: str, **more: pl.Expr) -> pl.LazyFrame:
    """The `len` of each group. The groups are few, so their names are text again."""
    counted = rows.lazy().group_by(by).agg(pl.len(), **more).collect()
    return counted.lazy().with_columns(pl.col(pl.Categorical).cast(pl.String))
