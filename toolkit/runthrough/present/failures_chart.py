"""The trend of production failures."""

from typing import Any

import altair as alt
import polars as pl

from runthrough.analyze.failures import Failures
from runthrough.analyze.failures.numbered import Period

_MOST_FAILURES = 6
_DAYS, _WEEKS = 45, 400


class _Chart(alt.Chart):
    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        with alt.renderers.enable("svg"):  # the default renderer loads its scripts from the web
            return super()._repr_mimebundle_(*args, **kwargs)


def trend_chart(failures: Failures, every: Period | None) -> alt.TopLevelMixin:
    """A row of bars for each leading failure, on one scale. Traces with no times get a bar for each failure instead."""
    trend = failures.trend(every or "day")
    if trend.is_empty():
        return _totals(failures)
    if every is None:
        days = trend.select((pl.col("period").max() - pl.col("period").min()).dt.total_days()).item()
        every = "day" if days <= _DAYS else "week" if days <= _WEEKS else "month"
        trend = trend if every == "day" else failures.trend(every)
    first, total = failures.frame.head(_MOST_FAILURES), failures.counts["conversations"]
    labels = [f"{title} ({n:,} of {total:,})" for title, n in first.select("title", "conversations").iter_rows()]
    leading = first.select("failure_id", label=pl.Series(labels, dtype=pl.String))
    rows = trend.join(leading, on="failure_id").with_columns(
        pl.col("period").cast(pl.String), share=pl.col("conversations") / pl.col("all_conversations")
    )
    header = alt.Header(
        labelOrient="top", labelAnchor="start", labelAlign="left", labelFontSize=12, labelLimit=720, labelPadding=2
    )
    more = f", the first {_MOST_FAILURES} of {failures.frame.height} failures" * (
        failures.frame.height > _MOST_FAILURES
    )
    timeless = failures.counts["conversations"] - trend.unique("period")["all_conversations"].sum()
    more += f" (left out: {timeless:,} with no time)" if timeless else ""
    chart: alt.Chart = (
        _Chart(alt.InlineData(rows.to_dicts()), width=720, height=56)
        .mark_bar(color="#a8261c")
        .encode(
            x=alt.X("period:O", title=None, axis=alt.Axis(labelAngle=0, labelOverlap=True, labelSeparation=12)),
            y=alt.Y("share:Q", title=None, axis=alt.Axis(format="%", tickCount=2)),
            row=alt.Row("label:N", title=None, sort=leading["label"].to_list(), header=header, spacing=10),
            tooltip=["period:O", "conversations:Q", "all_conversations:Q"],
        )
        .properties(title=alt.Title(f"Share of each {every}'s conversations{more}", anchor="start"))
        .configure_view(stroke=None)
    )
    return chart


def _totals(failures: Failures) -> alt.TopLevelMixin:
    rows = failures.frame.head(3 * _MOST_FAILURES).select("title", "conversations").to_dicts()
    title = "The traces carry no times, so there is no trend" if rows else "No failures to chart"
    chart: alt.Chart = (
        _Chart(alt.InlineData(rows), width=300, title=alt.Title(title, anchor="start"))
        .mark_bar(color="#a8261c")
        .encode(
            x=alt.X(
                "conversations:Q",
                title=f"Conversations, of {failures.counts['conversations']:,}",
                axis=alt.Axis(tickMinStep=1),
            ),
            y=alt.Y("title:N", title=None, sort=None, axis=alt.Axis(labelLimit=560)),
        )
    )
    return chart
