"""Trying one rule on stored conversations, as a grading would, and storing nothing."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import polars as pl

from runthrough.analyze.explore_verdicts import WORST_FIRST
from runthrough.conditions.sandbox import connect
from runthrough.grade.basis import Basis
from runthrough.grade.batch import Batch, batches_of
from runthrough.grade.outcomes import VERDICT
from runthrough.grade.questions import Answer, Question
from runthrough.grade.rules import CompiledRules
from runthrough.grade.worlds import worlds_of
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.store.folders import Folder, RunFolder, Store, scan
from runthrough.store.run_tables import CONVERSATIONS, REPLACED
from runthrough.store.views import query

_CHECKS = pl.Schema({"conversation_id": pl.String(), "seq": pl.Int64(), "verdict": WORST_FIRST, "why": pl.String()})


@dataclass(frozen=True)
class Trial:
    """The rule's `checks` in the `tried` of a run's `stored` conversations."""

    run_id: str
    checks: pl.DataFrame
    tried: int
    stored: int

    @property
    def scores(self) -> pl.DataFrame:
        """Each checked conversation's first check with its worst verdict, worst first."""
        ranked = self.checks.sort("verdict", maintain_order=True)
        return ranked.unique("conversation_id", keep="first", maintain_order=True).with_columns(
            run_id=pl.lit(self.run_id)
        )


def with_only(spec: Spec, rule: Rule) -> Spec:
    alone = copy(spec)
    alone.rules = [rule]
    return alone


def try_rule(spec: Spec, store: Store, run: RunFolder, rule: Rule, *, about: int | None = None) -> Trial:
    """With `about`, it stops once it has tried that many conversations, at the end of a stored part."""
    spec, production = with_only(spec, rule), run.info["origin"] == "production"
    scenarios = Basis(spec, run).scenarios.values()
    unscored = [(each.id, 0) for each in scenarios if each.rules is not None and rule.id not in each.rules]
    left_out = pl.DataFrame(unscored, {"scenario_id": pl.String, "position": pl.UInt32}, orient="row")
    replaced = scan(store.folders(), REPLACED).collect()["conversation_id"]
    groups = list(batches_of(run)) if about is None else [list(_first_parts(run, about))]
    found, tried = [_CHECKS.to_frame()], 0
    with connect(spec.config.timezone) as connection:
        for world in worlds_of(spec, run):
            compiled = CompiledRules(world.spec, production=production, seeds=world.seeds)
            for parts in groups:
                batch = Batch(connection, world.spec.config, world.info, parts, pl.concat([replaced, world.elsewhere]))
                checks = compiled.check(batch, _NoJudge(), left_out)
                ids = batch.conversations["conversation_id"].gather(checks["c"])
                found.append(checks.select(ids, "seq", VERDICT.cast(WORST_FIRST).alias("verdict"), "why"))
                tried += batch.conversations.height
                batch.close()
    stored = query(store, "select count(*) from conversations", runs=[run]).item()
    return Trial(run.run_id, pl.concat(found), tried, stored)


def _first_parts(run: RunFolder, about: int) -> Iterator[Folder]:
    for part in run.parts():
        yield part
        about -= part.height(CONVERSATIONS)
        if about <= 0:
            return


class _NoJudge:
    def decide(self, questions: Sequence[Question]) -> list[Answer]:
        return [Answer(None, "it needs a judge, and trying a rule asks none")] * len(questions)
