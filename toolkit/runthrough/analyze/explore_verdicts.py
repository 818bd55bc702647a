"""A run's verdicts, held compactly in memory so that each filter and selection is quick."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from runthrough.store.files import identity
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.run_tables import REPLACED
from runthrough.store.views import query

NOT_CHECKED = "not checked"
WORST_FIRST = pl.Enum(["broken", "unknown", "kept", NOT_CHECKED])
UNDATED = "no date"

_KEPT_RUNS = 3
_CONVERSATIONS = """
select conversation_id, conversations.scenario_id, conversations.trial, outcome, started_at
from conversations left join results using (conversation_id)
"""
_SCORES = """
select c, position::usmallint as position,
       (case verdict when 'broken' then 0 when 'unknown' then 1 else 2 end)::utinyint as verdict
from scores join numbered using (conversation_id) join rules using (rule_id)
where kind = 'rule'
"""
_COLUMNS = """
select scenario_id as "column", scenario ->> 'name' as name, coalesce(scenario ->> '$.tags[*]', []) as tags
from plan where trial = 1
"""


def worst(**counts: pl.Expr) -> pl.Expr:
    """The verdict of several conversations, from how many have each."""
    found = (pl.when(counts[name] > 0).then(pl.lit(name)) for name in ("broken", "unknown", "kept"))
    return pl.coalesce(*found, pl.lit(NOT_CHECKED))


class Verdicts:
    """`columns` are a rehearsal's scenarios, also those that it never got to play, or an import's days."""

    def __init__(self, store: Store, run: RunFolder, timezone: str) -> None:
        self.run, stored = run, query(store, _CONVERSATIONS, runs=[run]).rechunk()
        day = pl.col("started_at").dt.convert_time_zone(timezone).dt.date().cast(pl.String)
        self.conversations = (
            stored.with_columns(column=pl.coalesce("scenario_id", day, pl.lit(UNDATED)))
            .drop("started_at")
            .sort("conversation_id")
            .with_row_index("c")
        )
        self.rules = query(store, "select rule_id, position from rules order by position", runs=[run])
        numbered = self.conversations.select("c", "conversation_id")
        self._scores = query(store, _SCORES, runs=[run], computed={"numbered": lambda: numbered})
        sizes = self.conversations.group_by("column").agg(conversations=pl.len())
        self.columns = (
            query(store, _COLUMNS, runs=[run])
            .join(sizes.sort("column"), on="column", how="full", coalesce=True, maintain_order="left_right")
            .with_columns(pl.col("conversations").fill_null(0), name=pl.coalesce("name", "column"))
        )
        self._last: tuple[object, pl.DataFrame] = None, pl.DataFrame()
        counts = {name: (pl.col("verdict") == n).sum() for n, name in enumerate(("broken", "unknown", "kept"))}
        column = self.conversations["column"].cast(pl.Categorical).gather(self._scores["c"])
        self._counts = (
            self._scores.with_columns(column)
            .group_by("position", "column")
            .agg(**counts)
            .cast({"position": pl.Int64, "column": pl.String})
        )

    def grid(self, rule_ids: Sequence[str], columns: Sequence[str]) -> pl.DataFrame:
        """A row for each of these rules in each of these columns, with its conversations by verdict."""
        rules = self.rules.filter(pl.col("rule_id").is_in(rule_ids))
        shown = self.columns.filter(pl.col("column").is_in(columns)).select("column", "conversations")
        broken, unknown, kept = (pl.col(name).fill_null(0) for name in ("broken", "unknown", "kept"))
        return (
            rules.join(shown, how="cross", maintain_order="left_right")
            .join(self._counts, on=["position", "column"], how="left", maintain_order="left")
            .select(
                "rule_id",
                "column",
                worst(broken=broken, unknown=unknown, kept=kept).alias("verdict"),
                broken,
                unknown,
                kept,
                not_checked=pl.col("conversations") - broken - unknown - kept,
            )
        )

    def behind(self, rule_id: str | None, columns: Sequence[str]) -> pl.DataFrame:
        """The conversations of these columns, worst first, each with its verdict by that rule or its worst by any."""
        if self._last[0] != (asked := (rule_id, list(columns))):  # each page and each row of it asks again
            self._last = asked, self._behind(rule_id, columns)
        return self._last[1]

    def _behind(self, rule_id: str | None, columns: Sequence[str]) -> pl.DataFrame:
        scores = self._scores
        if rule_id is not None:
            scores = scores.filter(pl.col("position").is_in(self.rules.filter(rule_id=rule_id)["position"].implode()))
        ranks = pl.repeat(3, self.conversations.height, dtype=pl.UInt8, eager=True)
        for rank in 2, 1, 0:
            ranks.scatter(scores.filter(verdict=rank)["c"], rank)
        verdicts = pl.Series("verdict", WORST_FIRST.categories, WORST_FIRST).gather(ranks)
        rows, shown = self.conversations.with_columns(verdicts), self.conversations["column"].is_in(columns)
        return pl.concat(rows.filter(shown & (ranks == rank)) for rank in range(4)).with_columns(
            run_id=pl.lit(self.run.run_id)
        )


def verdicts_of(store: Store, run: RunFolder, timezone: str) -> Verdicts:
    """Shared by all widgets, and read again only after a new grading, or once conversations have been replaced."""
    files = [*run.files(GRADINGS), *(file for each in store.folders() for file in each.files(REPLACED))]
    return _kept(store.path, run.path, timezone, *((file, identity(file)) for file in files))


@lru_cache(maxsize=_KEPT_RUNS)
def _kept(store: Path, run: Path, timezone: str, *made_from: object) -> Verdicts:
    return Verdicts(Store(store), RunFolder(run), timezone)
