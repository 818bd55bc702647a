"""Grading a run: a query over what it recorded, so nothing is played."""

import time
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
from runthrough.grade.worlds import RunWorld, worlds_of
from runthrough.progress import progress_bar
from runthrough.spec.folder import Spec
from runthrough.store.folders import Folder, RunFolder, Store
from runthrough.store.grade_tables import CHECKS, GRADINGS, RESULTS, RULES, SCORES
from runthrough.store.run_tables import CONVERSATIONS, REPLACED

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
        self.basis, self.production = Basis(spec, run), run.info["origin"] == "production"
        played = None if self.production else self.basis.scenarios
        self.worlds = [
            (world, CompiledRules(world.spec, production=self.production, seeds=world.seeds, scenarios=played))
            for world in worlds_of(spec, run)
        ]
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
        played = [
            RESULTS.frame().select(
                "scenario_id",
                "trial",
                "conversation_id",
                "outcome",
                "failure_kind",
                "why",
                "grade_result",
                "grade_seconds",
            )
        ]
        with (
            self.run.new_grading() as grading,
            connect(self.spec.config.timezone) as connection,
            progress_bar("Grading", total=len(groups), unit=" batches") as bar,
        ):
            for parts in groups:
                for world, compiled in self.worlds:
                    without = pl.concat([replaced["conversation_id"], world.elsewhere])
                    batch = Batch(connection, world.spec.config, world.info, parts, without)
                    played += self._grade(batch, world, compiled, grading)
                    batch.close()
                bar.update()
            critical = [name for name, scenario in self.basis.scenarios.items() if scenario.critical]
            phases = "conversation_id", "set_up", "setup_seconds", "lost_end", "seconds"
            timed = CONVERSATIONS.frame().select(phases) if self.production else self.run.read(CONVERSATIONS, *phases)
            grading.write(RESULTS, results(self.basis.plan, pl.concat(played), timed, critical))
            grading.write(RULES, self.basis.rules)
            about = {"run_id": self.run.run_id, "graded_at": datetime.now(UTC), "judge": judge}
            grading.write(
                GRADINGS, GRADINGS.frame([about | {"basis": self.basis.hash, "parts": sum(map(len, groups))}])
            )

    def _grade(self, batch: Batch, world: RunWorld, compiled: CompiledRules, grading: Folder) -> list[pl.DataFrame]:
        """Write the batch's checks and scores. Gives its outcomes, if it is of a rehearsal."""
        began = time.perf_counter()
        checks = compiled.check(batch, self.judge, self.left_out)
        conversation = pl.lit(batch.conversations["conversation_id"]).gather("c").alias("conversation_id")
        rule_id, rule_hash = (
            pl.lit(self.rules[name]).gather("position").alias(name) for name in ("rule_id", "rule_hash")
        )
        verdict = conversation, VERDICT.alias("verdict"), "why"
        grading.write(CHECKS, checks.select(*verdict, rule_id, "seq"))
        scores = [worst_checks(checks).select(*verdict, rule_id, rule_hash, "seq", kind=pl.lit("rule"))]
        played = []
        if not batch.production:
            expected = Expectations(world.spec, batch, self.basis.scenarios, world.seeds).check(self.judge)
            scores.append(expected.select(*verdict, "rule_id", "rule_hash", kind=pl.lit("expectation")))
            ended = outcomes(batch, checks, self.rules, expected)
            played.append(ended.with_columns(grade_seconds=(time.perf_counter() - began) / max(ended.height, 1)))
        grading.write(SCORES, pl.concat(scores, how="diagonal").with_columns(run_id=pl.lit(self.run.run_id)))
        return played
