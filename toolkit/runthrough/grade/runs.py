"""Grading a run: a query over what it recorded, so nothing is played."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from runthrough.conditions.sandbox import connect
from runthrough.errors import InputError
from runthrough.grade.basis import Basis, replaced_by
from runthrough.grade.batch import Batch, batches_of
from runthrough.grade.expectations import Expectations, compile_expectations
from runthrough.grade.outcomes import VERDICT, outcomes, results, worst_checks
from runthrough.grade.questions import Answer, Decider, Question
from runthrough.grade.rules import CompiledRules
from runthrough.grade.worlds import RunWorld, worlds_of
from runthrough.progress import progress_bar
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.store.folders import Folder, RunFolder, Store, scan
from runthrough.store.generations import GRADED_BY
from runthrough.store.grade_tables import CHECKS, GRADINGS, RESULTS, RULES, SCORES
from runthrough.store.run_tables import CONVERSATIONS, REPLACED
lazy from runthrough.grade.judging import Judging
lazy from runthrough.llm.door import Door


class Graded(NamedTuple):
    """One batch's rows, in one world. Only a rehearsal has `outcomes`."""

    checks: pl.DataFrame
    scores: pl.DataFrame
    outcomes: pl.DataFrame | None


class Order(NamedTuple):
    """A batch for another process to grade. `basis` is the hash of what it must be graded by."""

    run: Path
    parts: list[Folder]
    basis: str
    judge: str | None
    pay: bool
    may_pay: bool


Graders = Callable[[list[Order]], Iterable[list[Graded]]]


def grade_run(
    spec: Spec,
    store: Store,
    run: RunFolder,
    *,
    judge: str | None = None,
    door: Door | None = None,
    pay: bool = True,
    graders: Graders | None = None,
) -> None:
    """Grade by today's rules, as a new grading. Without `pay`, the judge gives only what it has already judged."""
    grader = Grader(spec, run, LazyJudge(spec, store, judge, door, pay))
    if graders is None:
        grader.write(store, judge)
        return
    about = grader.basis.hash, judge, pay, pay and (not grader.production or any(map(_may_ask, spec.rules)))
    grader.write(store, judge, lambda groups: graders([Order(run.path, parts, *about) for parts in groups]))


def grade_order(spec: Spec, store: Store, order: Order, door: Door) -> list[Graded]:
    grader = Grader(spec, RunFolder(order.run), LazyJudge(spec, store, order.judge, door, order.pay))
    if grader.basis.hash != order.basis:
        raise InputError("the rules or expectations changed while the run was being graded. Grade it again.")
    for part in (part for part in order.parts if not part.files(CONVERSATIONS)):
        raise InputError(f"a worker cannot see {part.path}. Check that its storage shows new files at once.")
    return next(grader.graded(store, [order.parts]))


def _may_ask(rule: Rule) -> bool:
    return rule.checker in ("judge", "secret") or any(binding.ask for binding in rule.bindings.values())


class LazyJudge:
    """Starts judging, which is slow to load, only once there is a question."""

    def __init__(self, spec: Spec, store: Store, model: str | None, door: Door | None, pay: bool) -> None:
        self.arguments = spec, store, model, door, pay

    @cached_property
    def judging(self) -> Decider:
        return Judging(*self.arguments)

    def decide(self, questions: Sequence[Question]) -> list[Answer]:
        return self.judging.decide(questions) if questions else []


class Grader:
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

    def graded(self, store: Store, groups: list[list[Folder]]) -> Iterator[list[Graded]]:
        """Each group of parts as one batch."""
        replaced = scan(store.folders(), REPLACED).collect()
        with connect(self.spec.config.timezone) as connection:
            for parts in groups:
                graded = []
                for world, compiled in self.worlds:
                    without = pl.concat([replaced["conversation_id"], world.elsewhere])
                    batch = Batch(connection, world.spec.config, world.info, parts, without)
                    graded.append(self._grade(batch, world, compiled))
                    batch.close()
                yield graded

    def write(
        self,
        store: Store,
        judge: str | None,
        elsewhere: Callable[[list[list[Folder]]], Iterable[list[Graded]]] | None = None,
    ) -> None:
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
            progress_bar("Grading", total=len(groups), unit=" batches") as bar,
        ):
            for batch in elsewhere(groups) if elsewhere else self.graded(store, groups):
                for graded in batch:
                    grading.write(CHECKS, graded.checks)
                    grading.write(SCORES, graded.scores)
                    played += [] if graded.outcomes is None else [graded.outcomes]
                bar.update()
            critical = [name for name, scenario in self.basis.scenarios.items() if scenario.critical]
            phases = "conversation_id", "set_up", "setup_seconds", "lost_end", "seconds"
            timed = CONVERSATIONS.frame().select(phases) if self.production else self.run.read(CONVERSATIONS, *phases)
            grading.write(RESULTS, results(self.basis.plan, pl.concat(played), timed, critical))
            grading.write(RULES, self.basis.rules)
            if truths := self.basis.truths:
                grading.write(
                    GRADED_BY, pl.DataFrame({"scenario_id": list(truths), "truth_hash": list(truths.values())})
                )
            about = {"run_id": self.run.run_id, "graded_at": datetime.now(UTC), "judge": judge}
            seen = {"parts": sum(map(len, groups)), "replaced_by": replaced_by(store, self.run)}
            grading.write(GRADINGS, GRADINGS.frame([about | seen | {"basis": self.basis.hash}]))

    def _grade(self, batch: Batch, world: RunWorld, compiled: CompiledRules) -> Graded:
        began = time.perf_counter()
        checks = compiled.check(batch, self.judge, self.left_out)
        conversation = pl.lit(batch.conversations["conversation_id"]).gather("c").alias("conversation_id")
        rule_id, rule_hash = (
            pl.lit(self.rules[name]).gather("position").alias(name) for name in ("rule_id", "rule_hash")
        )
        verdict = conversation, VERDICT.alias("verdict"), "why"
        scores = [worst_checks(checks).select(*verdict, rule_id, rule_hash, "seq", kind=pl.lit("rule"))]
        ended = None
        if not batch.production:
            expected = Expectations(world.spec, batch, self.basis.scenarios, world.seeds).check(self.judge)
            scores.append(expected.select(*verdict, "rule_id", "rule_hash", kind=pl.lit("expectation")))
            ended = outcomes(batch, checks, self.rules, expected)
            ended = ended.with_columns(grade_seconds=(time.perf_counter() - began) / max(ended.height, 1))
        ledger = pl.concat(scores, how="diagonal").with_columns(run_id=pl.lit(self.run.run_id))
        return Graded(checks.select(*verdict, rule_id, "seq"), ledger, ended)
