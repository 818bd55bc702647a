"""How edits and staleness show themselves, in a terminal and in a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from runthrough.present.page import Page
from runthrough.present.words import count, some
from runthrough.shape.edits.preview import Preview
from runthrough.shape.redo import dollars, needs_leave
from runthrough.shape.status import to_redo
from runthrough.shape.undo import Applied
lazy from runthrough.present.display import render

_FLIPS_SHOWN = 20


class _WithDiff(Page):
    diff: str

    def _repr_html_(self) -> str:
        return render("change", parts=self.parts(), diff=self.diff.rstrip())._repr_html_()


@dataclass(frozen=True, repr=False)
class PreviewPage(_WithDiff, Preview):
    def parts(self) -> Iterator[str | pl.DataFrame]:
        if self.problem:
            yield f"This cannot be applied: {self.problem}"
            return
        yield from [*self.summary, self.diff.rstrip(), *self.notes]
        yield f"{count(self.flips.height, 'stored verdict')} would flip."
        if self.flips.height:
            shown = self.flips.head(_FLIPS_SHOWN).with_columns(pl.col("before", "after").fill_null("not checked"))
            yield shown.select("run_id", pl.coalesce("scenario_id", "conversation_id").alias("in"), *shown.columns[3:])
        yield (
            f"Lint: {count(self.failed_before, 'check')} failed before, {self.failed_after} after. "
            f"The edit breaks {self.broke.height}."
        )
        if self.broke.height:
            yield self.broke.select("where", "subject", "message")


@dataclass(frozen=True, repr=False)
class AppliedPage(_WithDiff, Applied):
    def parts(self) -> Iterator[str | pl.DataFrame]:
        yield from filter(None, [*self.summary, self.diff.rstrip(), *self.notes])


@dataclass(repr=False)
class StatusPage(Page):
    """The rows of `status`, or those that `redo` has `done`. Scenarios with the same reason share a line."""

    frame: pl.DataFrame
    done: bool = False

    def parts(self) -> Iterator[str | pl.DataFrame]:
        rows = self.frame
        if rows.is_empty():
            yield "There was nothing to redo." if self.done else "Nothing is stale."
            return
        groups = rows.partition_by("run_id", "action", "why", maintain_order=True)
        yield pl.DataFrame(
            {
                "run": group["run_id"][0],
                "action": group["action"][0],
                "scenarios": some(group["scenario_id"].drop_nulls().to_list(), most=4)
                or ("" if group["action"][0] == "generate" else "all"),
                "conversations": group["conversations"].sum(),
                "cost": dollars(group["cost"]),
                "why": group["why"][0],
            }
            for group in groups
        )
        by_agents = rows.filter(action="replay").drop_nulls("scenario_id")
        played = count(int(by_agents["conversations"].sum()), "conversation")
        if not self.done and to_redo(rows).height:
            asks = f" It asks first, since it would {acts}." if (acts := needs_leave(rows)) else ""
            yield f"runthrough redo would have agents play {played}, and grade again.{asks}"
        if "generate" in rows["action"]:
            yield 'redo writes no scenarios. Edit those, or replace them: runthrough shape "generate scenarios"'
