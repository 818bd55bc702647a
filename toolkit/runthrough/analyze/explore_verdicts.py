"""A run's verdicts, held compactly in memory so that each filter and selection is quick."""

from collections.abc import Sequence

import polars as pl

from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

NOT_CHECKED = "not checked"
WORST_FIRST = pl.Enum(["broken", "unknown", "kept", NOT_CHECKED])
UNDATED = "no date"

_CONVERSATIONS = f"""
select conversation_id, conversations.scenario_id, conversations.trial, outcome,
       coalesce(conversations.scenario_id, strftime(started_at, '%Y-%m-%d'), '{UNDATED}') as "column"
from conversations left join results using (conversation_id)
order by conversation_id
"""
_SCORES = """
select (c - 1)::uinteger as c, position::usmallint as position,
       (case verdict when 'broken' then 0 when 'unknown' then 1 else 2 end)::utinyint as verdict
from scores
join (select conversation_id, row_number() over (order by conversation_id) as c from conversations)
     using (conversation_id)
join rules using (rule_id)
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
        self.run, self.grading = run, _grading(run)
        self.conversations = query(store, _CONVERSATIONS, runs=[run], timezone=timezone).with_row_index("c")
        self.rules = query(store, "select rule_id, position from rules order by position", runs=[run])
        self._scores = query(store, _SCORES, runs=[run])
        sizes = self.conversations.group_by("column").agg(conversations=pl.len())
        self.columns = (
            query(store, _COLUMNS, runs=[run])
            .join(sizes.sort("column"), on="column", how="full", coalesce=True, maintain_order="left_right")
            .with_columns(pl.col("conversations").fill_null(0), name=pl.coalesce("name", "column"))
        )
        counts = {name: (pl.col("verdict") == n).sum() for n, name in enumerate(("broken", "unknown", "kept"))}
        column = self.conversations["column"].cast(pl.Categorical).gather(self._scores["c"])
        self._counts = (
            self._scores.with_columns(column)
            .group_by("position", "column")
            .agg(**counts)
            .cast({"position": pl.Int64, "column": pl.String})
        )

    @property
    def is_current(self) -> bool:
        return self.grading == _grading(self.run)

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
        scores = self._scores
        if rule_id is not None:
            scores = scores.filter(pl.col("position").is_in(self.rules.filter(rule_id=rule_id)["position"].implode()))
        ranks = pl.repeat(3, self.conversations.height, dtype=pl.UInt8, eager=True)
        for rank in 2, 1, 0:
            ranks.scatter(scores.filter(verdict=rank)["c"], rank)
        verdicts = pl.Series("verdict", WORST_FIRST.categories, WORST_FIRST).gather(ranks)
        return (
            self.conversations.with_columns(verdicts, run_id=pl.lit(self.run.run_id))
            .filter(pl.col("column").is_in(columns))
            .sort("verdict", maintain_order=True)
        )


def _grading(run: RunFolder) -> str | None:
    grading = run.grading()
    return grading.path.name if grading else None
