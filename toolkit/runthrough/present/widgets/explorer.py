"""The coverage explorer: rules by scenarios, where a cell opens its conversations."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any, get_args

import polars as pl

from runthrough.analyze.explore_verdicts import NOT_CHECKED, Verdicts
from runthrough.analyze.summary import scenario_results
from runthrough.present.display import Html, render
from runthrough.present.widgets.panel import Panel, Regions, one_of
from runthrough.present.widgets.reading import browse
from runthrough.present.widgets.source import Source
from runthrough.spec.rules import Severity

COLUMNS = 60
EVIDENCE = {
    "caught": "caught",
    "injected": "injected only",
    "not_shown_caught": "not shown caught",
    "reported": "reported only",
}
_COUNTS = ("broken", "unknown", "kept", "not_checked")
_OPENED = ("rule", "column", "verdict", "at")


class CoverageExplorer(Panel):
    """`frame` has a row for each cell that the filters leave, and `conversations` those behind the open one."""

    RESETS = {
        "run": ("tag", "page", *_OPENED),
        "tag": ("page", *_OPENED),
        "severity": _OPENED,
        "evidence": _OPENED,
        **dict.fromkeys(("rule", "column", "verdict"), ("at",)),
    }

    def __init__(self, source: Source, run: str | None) -> None:
        self._source, self.frame, self.conversations = source, pl.DataFrame(), pl.DataFrame()
        self._counted: Verdicts | None = None
        names = ("run", "severity", "evidence", "tag", "rule", "column", "verdict")
        super().__init__(dict.fromkeys(names, "") | {"page": 0, "at": 0}, run=source.first_run(run))

    def _draw(self) -> Regions:
        chosen = self.choices
        if not chosen["run"]:
            return {"grid": render("widgets/no_runs")}
        verdicts = self._source.verdicts(chosen["run"])
        if verdicts is not self._counted:
            self._counted, self._coverage = verdicts, self._source.coverage(chosen["run"])
        tags = sorted({tag for own in verdicts.columns["tags"].drop_nulls() for tag in own})
        filters: dict[str, Collection[str]] = {"severity": get_args(Severity), "evidence": EVIDENCE}
        rules, columns = self._coverage.frame, verdicts.columns
        for name, known in filters.items():
            rules = rules.filter(pl.col(name) == chosen[name]) if one_of(chosen[name], known, name) else rules
        if one_of(chosen["tag"], tags, "tag"):
            columns = columns.filter(pl.col("tags").list.contains(chosen["tag"]))
        grid = verdicts.grid(rules["rule_id"].to_list(), columns["column"].to_list())
        production = verdicts.run.info["origin"] == "production"
        self.frame = grid.rename({"column": "day" if production else "scenario_id"})
        runs = self._source.run_choices()
        return {
            "controls": render("widgets/explorer_controls", chosen=chosen, runs=runs, tags=tags, **filters),
            "grid": render("widgets/grid", production=production, **self._table(verdicts, rules, columns, grid)),
            "opened": self._opened(verdicts, columns),
        }

    def _table(
        self, verdicts: Verdicts, rules: pl.DataFrame, columns: pl.DataFrame, grid: pl.DataFrame
    ) -> dict[str, Any]:
        start = self.choices["page"] * COLUMNS
        page = columns.slice(start, COLUMNS)
        shown = grid.filter(pl.col("column").is_in(page["column"].implode()))
        cells = shown.select("rule_id", "column", "verdict", *_COUNTS).rows_by_key("rule_id")
        totals = grid.group_by("rule_id").agg(pl.col(_COUNTS).sum())
        rows = rules.select("rule_id", "severity", "evidence").join(
            totals, on="rule_id", how="left", maintain_order="left"
        )
        outcomes = scenario_results(self._source.store, verdicts.run).select("scenario_id", "outcome")
        return {
            "chosen": self.choices,
            "rules": [
                row | {"text": self._coverage.texts[row["rule_id"]], "cells": _cells(cells.get(row["rule_id"], []))}
                for row in rows.fill_null(0).iter_rows(named=True)
            ],
            "columns": page.to_dicts(),
            "outcomes": dict(outcomes.iter_rows()),
            "every_rule": self._coverage.frame.height,
            "every_column": verdicts.columns.height,
            "paging": {"start": start, "size": COLUMNS, "total": columns.height},
            "notes": self._coverage.notes,
        }

    def _opened(self, verdicts: Verdicts, columns: pl.DataFrame) -> Html | None:
        chosen, names = self.choices, columns["column"].to_list()
        rule_id = one_of(chosen["rule"], list(self._coverage.texts), "rule") or None
        column = one_of(chosen["column"], names, "scenario or day")
        if not (rule_id or column):
            self.conversations = pl.DataFrame()
            return None
        rows = verdicts.behind(rule_id, [column] if column else names)
        if one_of(chosen["verdict"], ["broken", "unknown", "kept", NOT_CHECKED], "verdict"):
            rows = rows.filter(verdict=chosen["verdict"])
        self.conversations = rows.select("conversation_id", "scenario_id", "trial", "outcome", "verdict")
        where = [self._coverage.texts[rule_id].rstrip(".")] if rule_id else []
        title = " · ".join([*where, *columns.filter(column=column)["name"]])
        return browse(self._source, rows, chosen["at"], title=title, rule_id=rule_id)


def _cells(rows: list[tuple[Any, ...]]) -> list[tuple[str, str, str]]:
    return [(column, verdict, _in_words(*counts)) for column, verdict, *counts in rows]


@lru_cache(maxsize=1024)
def _in_words(*counts: int) -> str:
    """A page has thousands of cells, and nearly all of them say the same."""
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in zip(_COUNTS, counts, strict=True) if n)
