"""The fix plan, as it shows itself."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from runthrough.analyze.fixes import fix_plan, subset
from runthrough.analyze.fixes_causes import CUT_OFF
from runthrough.analyze.fixes_gaps import gaps
from runthrough.analyze.stale import stale
from runthrough.analyze.summary import summarize
from runthrough.present.conversation import shortened
from runthrough.present.page import Page
from runthrough.present.words import count, some
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query
lazy from runthrough.present.display import render

IN_FULL = 5
_UNSETTLED = """
select coalesce(failure_kind, outcome) as kind, count(*) as n from results
where outcome in ('incomplete', 'ungraded') and kind not in ? group by all order by n desc, kind
"""


class FixPlan(Page):
    """`frame` has a row for each fix, or for those that `only` describes. `gaps` has the ones kept as scenarios."""

    def __init__(self, spec: Spec, store: Store, run: RunFolder, only: str | None = None) -> None:
        self._of, self.run_id, self.only = (spec, store, run), run.run_id, only
        self.whole = fix_plan(spec, store, run)
        self.frame = subset(self.whole, only) if only else self.whole

    @cached_property
    def gaps(self) -> pl.DataFrame:
        return gaps(*self._of)

    @cached_property
    def notes(self) -> list[str]:
        """What the plan cannot speak for."""
        spec, store, run = self._of
        summary, notes = summarize(store, run), []
        if stale(spec, run).filter(pl.col("change") != "not_played").height:
            notes.append("The project has changed since this run, so the plan may be out of date: runthrough status")
        if unsettled := query(store, _UNSETTLED, [list(CUT_OFF)], runs=[run]).rows():
            kinds = ", ".join(f"{n:,} {kind}" for kind, n in unsettled)
            notes.append(f"Conversations that show nothing either way, and may hide more: {kinds}.")
        listed = {"Rules never checked": summary.rules_not_checked, "Rules sometimes unknown": summary.rules_unknown}
        return notes + [f"{label}, which may hide more: {some(names)}." for label, names in listed.items() if names]

    def _repr_html_(self) -> str:
        return render("page", parts=self.parts(as_tables=True))._repr_html_()

    def parts(self, *, as_tables: bool = False) -> Iterator[str | pl.DataFrame]:
        causes = count(self.whole.height, "root cause")
        if self.only:
            yield f'Run "{self.run_id}": "{self.only}" fits {self.frame.height} of {causes}.'
        else:
            yield f'Run "{self.run_id}": {causes if self.whole.height else "no failure was found"}.'
        if self.frame.height:
            reach = pl.format("{} of {}", "conversations", "out_of").alias("conversations")
            yield self.frame.select("rank", pl.col("fix_id").alias("fix"), "severity", reach, "target", "title")
            shown = self.frame if self.only else self.frame.head(IN_FULL)
            if as_tables:
                yield shown.select("rank", "evidence", "change", for_the_prompt="prompt_lines")
            else:
                yield from map(_in_full, shown.iter_rows(named=True))
            if shown.height < self.frame.height:
                yield f"Those are the first {IN_FULL} in full. A subset shows all of its own."
        if self.gaps.height:
            yield "Gaps kept as regression scenarios:"
            yield self.gaps.drop("run_id")
        if self.notes:
            yield "\n".join(self.notes)


class Kept(Page):
    """`frame` has each fix that was kept, with its scenario."""

    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        self.frame = pl.DataFrame(pairs, {"fix_id": pl.String, "scenario_id": pl.String}, orient="row")

    def parts(self) -> Iterator[str]:
        yield "\n".join(f'Kept {fix} as the draft scenario "{name}".' for fix, name in self.frame.iter_rows())
        yield "After the next run, the fix plan shows whether the gap is closed."


def _in_full(fix: dict[str, Any]) -> str:
    where = fix["scenarios"].partition(", ")[0] if fix["scenarios"] else fix["conversation_id"]
    lines = [
        f"{fix['rank']}. {fix['title']}",
        *([f"   Breaks: {fix['rules']}"] if fix["rules"] else []),
        f"   Evidence, from {where}: {shortened(fix['evidence'] or '', 300)}",
        f"   Change the {fix['target']}: {fix['change']}",
        *(f"   For the prompt: {line}" for line in (fix["prompt_lines"] or "").splitlines()),
    ]
    return "\n".join(lines)
