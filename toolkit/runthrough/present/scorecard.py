"""A scorecard, as it shows itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import polars as pl
lazy import altair as alt

from runthrough.analyze.scorecard import FINDINGS
from runthrough.present.words import count, some
from runthrough.store.folders import RunFolder
lazy from runthrough.present.charts import Chart
lazy from runthrough.present.display import render


@dataclass(frozen=True, repr=False)
class Scorecard:
    """`frame` has a row for each rule, the gravest finding first, and `over_time` one for each day, origin and rule.

    Rehearsals of the agent's `other_versions` count in `over_time` alone. `out_of_date` says what has changed since
    the latest rehearsal that counts.
    """

    agent: str | None
    frame: pl.DataFrame
    over_time: pl.DataFrame
    rehearsals: list[RunFolder]
    other_versions: list[RunFolder]
    imports: list[RunFolder]
    out_of_date: str | None

    @property
    def sources(self) -> list[str]:
        rehearsals, imports = (some([run.run_id for run in runs], most=4) for runs in (self.rehearsals, self.imports))
        lines = [
            f"Rehearsals of {self.agent}: {rehearsals}" if rehearsals else "No agent has been rehearsed.",
            f"Production: {imports}" if imports else "No production traces have been imported.",
        ]
        if others := len(self.other_versions):
            lines.append(f"Counted only over time: {count(others, 'rehearsal')} of other versions of the agent.")
        if self.out_of_date:
            lines.insert(0, f"{self.out_of_date} What it kept may no longer be kept: runthrough redo")
        return lines + ["The project has no rules."] * self.frame.is_empty()

    def findings(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Each finding in words with its rules, whose counts and next step are in words too."""
        for (finding,), rules in self.frame.group_by("finding", maintain_order=True):
            stale = " (the rehearsal is out of date)" * bool(self.out_of_date and rules["rehearsal_checked"].sum())
            yield FINDINGS[finding] + stale, [row | _in_words(row) for row in rules.iter_rows(named=True)]

    def chart(self) -> Chart:
        """Each rule's days: a square for production and a circle for rehearsals, red where it was broken."""
        days = self.over_time.group_by("day", "origin", "rule_id").agg(pl.col("checked", "broken", "unknown").sum())
        verdict = (
            pl.when(pl.col("broken") > 0).then(pl.lit("broken")).when(pl.col("unknown") > 0).then(pl.lit("unknown"))
        )
        days = days.with_columns(pl.col("day").cast(pl.String), verdict=verdict.otherwise(pl.lit("kept")))
        marks = (
            alt.Chart(days)
            .mark_point(filled=True, size=60, opacity=1)
            .encode(
                alt.X("day:O", title="Days with conversations", axis=alt.Axis(labelAngle=-45, labelOverlap=True)),
                alt.Y("rule_id:N", title=None).scale(domain=self.frame["rule_id"].to_list()),
                alt.XOffset("origin:N"),
                alt.Shape("origin:N", title=None).scale(domain=["rehearsal", "production"], range=["circle", "square"]),
                alt.Color("verdict:N", title="Worst verdict").scale(
                    domain=["broken", "unknown", "kept"], range=["#a8261c", "#d9a33a", "#7fa892"]
                ),
                tooltip=["day:O", "origin:N", "rule_id:N", "checked:Q", "broken:Q", "unknown:Q"],
            )
        )
        chart = Chart(layer=[marks]).properties(width=min(640, 60 + 34 * days["day"].n_unique()), height=alt.Step(18))
        return cast(
            "Chart", chart.configure_view(stroke=None).configure_axisY(ticks=False, domain=False, labelPadding=6)
        )

    def _repr_html_(self) -> str:
        return render("scorecard", card=self)._repr_html_()

    def __repr__(self) -> str:
        lines = [*self.sources, "The numbers are conversations."]
        for finding, rules in self.findings():
            lines += ["", f"{finding}:"]
            for row in rules:
                mark = {"critical": " (critical)", "advisory": " (soft)", "info": " (soft)"}.get(row["severity"], "")
                lines.append(f"  {row['rule_id']}{mark}: rehearsal {row['rehearsal']}; production {row['production']}")
                lines += [f"    {row['next']}"] * bool(row["next"])
        return "\n".join(lines)


def _in_words(row: dict[str, Any]) -> dict[str, str]:
    words = {"next": ""}
    for origin in "rehearsal", "production":
        checked, broken, unknown = (row[f"{origin}_{name}"] for name in ("checked", "broken", "unknown"))
        words[origin] = f"{broken:,} of {checked:,} broken" if checked else "not checked"
        words[origin] += f", {unknown:,} unknown" if unknown else ""
    if row["scenario_id"]:
        words["next"] = f"Replayed by the scenario {row['scenario_id']}."
    elif row["failure_id"]:
        words["next"] = f"Replay it: runthrough traces replay {row['failure_id']}"
    return words
