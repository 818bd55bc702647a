"""The conversation viewer: one conversation, or two side by side."""

from typing import Any

import polars as pl

from runthrough.errors import InputError
from runthrough.present.display import render
from runthrough.present.widgets.panel import Panel, Regions
from runthrough.present.widgets.reading import STEPS, Reader
from runthrough.present.widgets.source import Source
from runthrough.store.views import query

_LISTED = 200
_FIND = """
select run_id, conversation_id from conversations
where $name in (conversation_id, external_id, scenario_id) order by conversation_id
"""


class ConversationViewer(Panel):
    """`frame` has the steps that are shown. The choices that start with `other` are the second conversation's."""

    RESETS = {
        "run": ("conversation",),
        "conversation": ("other",),
        "other_run": ("other",),
    }

    def __init__(self, source: Source, conversation: str | None, run: str | None, beside: str | None) -> None:
        self._source, self.frame = source, STEPS.to_frame()
        chosen = {"run": source.first_run(run), "conversation": conversation or ""}
        if conversation and not run:
            chosen["run"] = self._run_of(conversation, chosen["run"])
        if beside in dict(source.run_choices()):
            chosen["other_run"] = beside or ""
        elif beside:
            chosen |= {"other_run": self._run_of(beside, chosen["run"]), "other": beside}
        super().__init__(dict.fromkeys(("run", "conversation", "other_run", "other"), ""), **chosen)

    def _run_of(self, name: str, likeliest: str) -> str:
        runs = query(self._source.store, _FIND, {"name": name})["run_id"]
        if runs.is_empty():
            raise InputError(f'no run, conversation or scenario played is named "{name}". See project.runs.')
        return likeliest if likeliest in runs else str(runs[-1])

    def _draw(self) -> Regions:
        chosen = self.choices
        if not chosen["run"]:
            return {"sides": render("widgets/no_runs")}
        sides = [self._side("run", "conversation", None)]
        if chosen["other_run"]:
            sides.append(self._side("other_run", "other", sides[0]["row"]))
        readings = [side["reading"] for side in sides]
        self.frame = pl.concat([STEPS.to_frame(), *(reading.frame for reading in readings if reading)])
        return {
            "controls": render("widgets/viewer_controls", chosen=chosen, sides=sides, runs=self._source.run_choices()),
            "sides": render("widgets/sides", readings=readings),
        }

    def _side(self, run_key: str, key: str, like: dict[str, Any] | None) -> dict[str, Any]:
        """The conversation named, else another of the same scenario as `like`, else the run's worst."""
        verdicts, name = self._source.verdicts(self.choices[run_key]), self.choices[key]
        rows = verdicts.behind(None, verdicts.columns["column"].to_list())
        setback = pl.col("outcome").replace_strict({"failed": 0, "passed": 2}, default=1)
        rows = (rows.sort(setback, maintain_order=True) if rows["outcome"].count() else rows).with_row_index("place")
        if name:
            ids = query(self._source.store, _FIND, {"name": name}, runs=[verdicts.run])["conversation_id"]
            if (wanted := rows.filter(pl.col("conversation_id").is_in(ids.implode()))).is_empty():
                raise InputError(f'the run "{verdicts.run.run_id}" has no conversation or scenario "{name}".')
        elif like:
            others = rows.filter(pl.col("conversation_id") != like["conversation_id"])
            wanted = pl.concat([others.filter(pl.col("scenario_id").eq_missing(like["scenario_id"])), others, rows])
        else:
            wanted = rows
        row = next(wanted.iter_rows(named=True), None)
        start = max(0, row["place"] - _LISTED // 2) if row else 0
        return {
            "key": key,
            "row": row,
            "total": rows.height,
            "listed": rows.slice(start, _LISTED).to_dicts(),
            "reading": row and Reader(self._source, wanted.head(1)).read(row["conversation_id"]),
        }
