"""Grading a run: a query over what it recorded, so nothing is played."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from runthrough.conditions.sandbox import connect
from runthrough.grade.basis import Basis
from runthrough.grade.batch import Batch, batches_of
from runthrough.grade.expectations import Expectations, compile_expectations
from runthrough.grade.outcomes import VERDICT, outcomes, results, worst_checks
from runthrough.grade.questions import Answer, Decider, Question
from runthrough.grade.rules import CompiledRules
from runthrough.progress import progress_bar
from runthrough.spec.folder import Spec
from runthrough.store.folders import Folder, RunFolder, Store
from runthrough.store.grade_tables import CHECKS, GRADINGS, RESULTS, RULES, SCORES
from runthrough.store.run_tables import RECORDS, REPLACED

if TYPE_CHECKING:
    from runthrough.llm.door import Door


def grade_run(
    spec: Spec, store: Store, run: RunFolder, *, judge: str | None = None, door: "Door | None" = None, pay: bool = True
) -> None:
    """Grade by today's rules, as a new grading. Without `pay`, the judge gives only what it has already judged."""
    _Grader(spec, run, _Judge(spec, store, judge, door, pay)).write(store, judge)


class _Judge:
    """Starts judging, which is slow to load, only once there is a question."""

    def __init__(self, spec: Spec, store: Store, model: str | None, door: "Door | None", pay: bool) -> None:
        self.arguments = spec, store, model, door, pay

    @cached_property
    def judging(self) -> Decider:
        from runthrough.grade.judging import Judging

        return Judging(*self.arguments)

    def decide(self, questions: Sequence[Question]) -> list[Answer]:
        return self.judging.decide(questions) if questions else []


class _Grader:
    def __init__(self, spec: Spec, run: RunFolder, judge: Decider) -> None:
        self.spec, self.run, self.judge = spec, run, judge
        self.basis, self.seeds = Basis(spec, run), run.read(RECORDS)
        self.compiled = CompiledRules(spec, production=run.info["origin"] == "production", seeds=self.seeds)
        for scenario in self.basis.scenarios.values():
            compile_expectations(scenario)
        sites = pl.Series("site", [rule.site for rule in spec.rules], pl.String)
        self.rules = self.basis.rules.with_columns(sites, pl.col("position").cast(pl.UInt32))
        left_out = [
            (scenario.id, position)
            for scenario in self.basis.scenarios.values()
            for position, rule in enumerate(spec.rules)
            if scenario.rules is not None and rule.id not in scenario.rules
        ]
        self.left_out = pl.DataFrame(left_out, {"scenario_id": pl.String, "position": pl.UInt32}, orient="row")

    def write(self, store: Store, judge: str | None) -> None:
        replaced = pl.concat([REPLACED.frame(), *(each.read(REPLACED) for each in store.folders())])
        groups = list(batches_of(self.run))
        played = [RESULTS.frame().select("scenario_id", "trial", "conversation_id", "outcome", "failure_kind", "why")]
        with (
            self.run.new_grading() as grading,
            connect(self.spec.config.timezone) as connection,
            progress_bar("Grading", total=len(groups), unit=" batches") as bar,
        ):
            for parts in groups:
                batch = Batch(connection, self.spec.config, self.run.info, parts, replaced["conversation_id"])
                played += self._grade(batch, grading)
                batch.close()
                bar.update()
            critical = [name for name, scenario in self.basis.scenarios.items() if scenario.critical]
            grading.write(RESULTS, results(self.basis.plan, pl.concat(played), critical))
            grading.write(RULES, self.basis.rules)
            about = {"run_id": self.run.run_id, "graded_at": datetime.now(UTC), "judge": judge}
            grading.write(
                GRADINGS, GRADINGS.frame([about | {"basis": self.basis.hash, "parts": sum(map(len, groups))}])
            )

    def _grade(self, batch: Batch, grading: Folder) -> list[pl.DataFrame]:
        """Write the batch's checks and scores. Gives its outcomes, if it is of a rehearsal."""
        checks = self.compiled.check(batch, self.judge, self.left_out)
        conversation = pl.lit(batch.conversations["conversation_id"]).gather("c").alias("conversation_id")
        rule_id, rule_hash = (
            pl.lit(self.rules[name]).gather("position").alias(name) for name in ("rule_id", "rule_hash")
        )
        verdict = conversation, VERDICT.alias("verdict"), "why"
        grading.write(CHECKS, checks.select(*verdict, rule_id, "seq"))
        scores = [worst_checks(checks).select(*verdict, rule_id, rule_hash, "seq", kind=pl.lit("rule"))]
        played = []
        if not batch.production:
            expected = Expectations(self.spec, batch, self.basis.scenarios, self.seeds).check(self.judge)
            scores.append(expected.select(*verdict, "rule_id", "rule_hash", kind=pl.lit("expectation")))
            played.append(outcomes(batch, checks, self.rules, expected))
        grading.write(SCORES, pl.concat(scores, how="diagonal").with_columns(run_id=pl.lit(self.run.run_id)))
        return played
