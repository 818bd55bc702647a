"""Two rehearsals side by side, as they show themselves."""

from collections.abc import Iterator

import polars as pl

from runthrough.analyze.compare import CHANGES, Compared
from runthrough.analyze.statistics import CONFIDENCE
from runthrough.present.page import Page
from runthrough.present.words import count, some

_VERDICTS = {
    "better": '"{after}" is better than "{before}", by more than noise.',
    "worse": '"{after}" is worse than "{before}", by more than noise.',
    "within_noise": 'Over all, "{after}" is not shown to differ from "{before}". '
    "That does not show them equal: more scenarios, or a higher -k, would tell more.",
}
_MEASURES = {"cost": "agent's cost, USD", "model_seconds": "agent's model, seconds", "seconds": "in all, seconds"}


class Comparison(Page, Compared):
    def parts(self) -> Iterator[str | pl.DataFrame]:
        frame, (mean, low, high) = self.frame, (100 * share for share in self.difference)
        tally = (f"{n} {name.replace('_', ' ')}" for name in CHANGES if (n := frame.filter(change=name).height))
        totals = frame.select(pl.col(pl.Int64).sum()).select(_outcomes("before"), _outcomes("after")).row(0)
        yield (
            f"{count(frame.height, 'shared scenario')}: {', '.join(tally)}.\n"
            f"Conversations: {totals[0]} before; {totals[1]} after.\n"
            f"Pass rate: {mean:+.1f} points ({CONFIDENCE:.0%} interval {low:+.1f} to {high:+.1f}, "
            f"p = {self.p_value:.2g}).\n"
            f"{_VERDICTS[self.verdict].format(before=self.before, after=self.after)}"
        )
        if failing := frame.filter(pl.col("failed_before") == 0, pl.col("failed_after") > 0).height:
            yield f'Noise or not, "{self.after}" failed {count(failing, "scenario")} that "{self.before}" never failed.'
        if (changed := frame.filter(pl.col("change") != "still_passing")).height:
            yield changed.select(
                pl.concat_str("scenario_id", pl.when("critical").then(pl.lit(" (critical)")), ignore_nulls=True),
                pl.col("change").str.replace("_", " "),
                _outcomes("before"),
                _outcomes("after"),
                pl.when("beyond_noise")
                .then(pl.lit("more than noise"))
                .when(~pl.col("change").is_in(["still_failing", "undecided"]))
                .then(pl.lit("could be noise"))
                .alias("on its own"),
            )
        if (known := self.usage.filter(pl.col("scenarios") > 0)).height:
            rounded = pl.col(pl.Float64).round_sig_figs(3)
            yield known.with_columns(pl.col("measure").replace(_MEASURES), rounded).rename(
                {"measure": "a conversation"}
            )
        if "cost" not in known["measure"]:
            yield "The change in cost is unknown: an agent is not a model, or its model has no known price."
        if self.also_changed:
            yield f"A change may not be the agent's, since these differ too: the {', the '.join(self.also_changed)}."
        for (why,), rows in self.left_out.group_by("why", maintain_order=True):
            yield f"Not compared, {why}: {some(rows['scenario_id'].to_list())}"


def _outcomes(side: str) -> pl.Expr:
    others = (
        pl.when(pl.col(f"{name}_{side}") > 0).then(pl.format(f"{{}} {name}", f"{name}_{side}"))
        for name in ("incomplete", "ungraded")
    )
    passed = pl.format("{} of {} passed", f"passed_{side}", f"conversations_{side}")
    return pl.concat_str(passed, *others, separator=", ", ignore_nulls=True).alias(side)
