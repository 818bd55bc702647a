"""Charts, drawn as SVG in Python so that a notebook loads nothing from the web."""

from typing import Any, cast

import altair as alt
import polars as pl

_COLOURS = {"broken": "#a8261c", "unknown": "#d9a33a", "kept": "#7fa892"}


class Chart(alt.LayerChart):
    """An altair chart that always shows itself by the `svg` renderer, and leaves the user's own choice alone."""

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        with alt.renderers.enable("svg"):
            return super()._repr_mimebundle_(*args, **kwargs)


def coverage_chart(rules: pl.DataFrame) -> Chart:
    """A bar for each rule, of its conversations by verdict. A rule with none still has its line, which says so."""
    counts = pl.when(pl.col("checked") == 0).then(pl.lit("not checked"))
    rules = rules.with_columns(
        kept=pl.col("checked") - pl.col("broken"),
        total=pl.col("checked") + pl.col("unknown"),
        label=pl.concat_str(
            counts.otherwise(pl.format("{} of {} broken", "broken", "checked")),
            pl.when(pl.col("unknown") > 0).then(pl.format("{} unknown", "unknown")),
            pl.col("evidence").replace(
                {"reported": "soft", "injected": "injected only", "not_shown_caught": "not shown caught"}
            ),
            separator=" · ",
            ignore_nulls=True,
        ),
        gap=(pl.col("checked") == 0) | pl.col("evidence").is_in(["not_shown_caught", "injected"]),
    )
    verdicts = rules.unpivot(list(_COLOURS), index="rule_id", variable_name="verdict", value_name="conversations")
    line = alt.Y("rule_id:N", title=None, scale=alt.Scale(domain=rules["rule_id"].to_list()))
    bars = (
        alt.Chart(verdicts)
        .mark_bar(height=11)
        .encode(
            alt.X("conversations:Q", title="Conversations", axis=alt.Axis(tickMinStep=1, tickCount=5, format=",d")),
            line,
            alt.Color("verdict:N", title=None).scale(domain=list(_COLOURS), range=list(_COLOURS.values())),
        )
    )
    labels = (
        alt.Chart(rules)
        .mark_text(align="left", dx=5, fontSize=10)
        .encode(
            alt.X("total:Q"),
            line,
            text="label:N",
            color=alt.when("datum.gap").then(alt.value("#8a5a00")).otherwise(alt.value("#4b5563")),
        )
    )
    chart = Chart(layer=[bars, labels]).properties(width=420, height=alt.Step(18))
    chart = chart.configure_view(stroke=None).configure_legend(orient="top").configure_axis(grid=False)
    return cast(Chart, chart.configure_axisY(ticks=False, domain=False, labelPadding=6))
