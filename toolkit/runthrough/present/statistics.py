"""A run's statistics, as they show themselves."""

from collections.abc import Iterator

import polars as pl

from runthrough.analyze.statistics import CONFIDENCE, Counts, pass_k
from runthrough.analyze.statistics_of_runs import rule_bounds, trials
from runthrough.present.page import Page, at_most
from runthrough.present.words import count
from runthrough.store.folders import RunFolder, Store


class Statistics(Page):
    """`pass_k` has a row for each k, `bounds` for each rule, and `flaky` for each group that both passed and failed."""

    def __init__(self, store: Store, run: RunFolder, outcome: str | None, group: str | None, bound: float) -> None:
        self.run_id, self._wanted = run.run_id, bound
        self._unit = "group" if group else "conversation" if run.info["origin"] == "production" else "scenario"
        self.bounds = rule_bounds(store, run, group=group, bound=bound)
        self.groups = trials(store, run, outcome=outcome, group=group)
        self.flaky = self.groups.filter(pl.col("passed") > 0, pl.col("failed") > 0)
        self.frame = self.pass_k = pass_k(
            list(map(Counts, self.groups["passed"], self.groups["conversations"], strict=True))
        )

    def parts(self) -> Iterator[str | pl.DataFrame]:
        unit, total = self._unit, self.groups.drop("group").sum().row(0, named=True)
        if self.pass_k.height:
            yield (
                f'Run "{self.run_id}": {total["passed"]:,} of {count(total["conversations"], "conversation")} passed, '
                f"in {count(self.groups.height, unit)}."
                + (f" {total['undecided']:,} are undecided, and count as not passed." if total["undecided"] else "")
                + f"\npass^k is the chance that k trials of a {unit} all pass, with its {CONFIDENCE:.0%} interval."
            )
            yield self.pass_k.with_columns(pl.col(pl.Float64).round(4)).rename({"groups": f"{unit}s"})
        else:
            yield f'Run "{self.run_id}" has no outcomes. For pass^k, name metadata fields with --outcome and --group.'
        if self.flaky.height:
            yield f"Flaky, with both passes and failures: {count(self.flaky.height, unit)}."
            yield self.flaky.rename({"group": unit}).head(50)
        elif self.pass_k.height == 1:
            yield f"Each {unit} has one conversation, so none could show itself flaky."
        if self.bounds.height:
            yield (
                f"With {CONFIDENCE:.0%} confidence, each rule is broken in at most this share of {unit}s like these. "
                f"Undecided ones count as broken.\nmore_needed is how many new {unit}s, all keeping the rule, would "
                f"bring that to {self._wanted * 100:g}%."
            )
            shares = [at_most(share) if share else "not checked" for share in self.bounds["upper_bound"]]
            yield self.bounds.with_columns(upper_bound=pl.Series(shares)).rename({"units": f"{unit}s"})
