"""A project's rules, compiled once and then run on batch after batch."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol

import duckdb
import polars as pl

from runthrough.conditions.sandbox import connect
from runthrough.errors import did_you_mean
from runthrough.grade.batch import Batch
from runthrough.grade.check import FOUND
from runthrough.grade.judged import JudgeChecker, answers_to
from runthrough.grade.python_rule import PythonChecker
from runthrough.grade.questions import Decider
from runthrough.grade.record_bindings import SEEDS, provide_versions
from runthrough.grade.retrieval import RetrievalChecker
from runthrough.grade.rule_query import RuleQuery
from runthrough.grade.secret import SecretChecker
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.store.run_tables import RECORDS


class Checker(Protocol):
    """Settles the checks at `sites`, the events where a rule applies, as rows of `FOUND`."""

    def check(self, batch: Batch, sites: pl.DataFrame, judge: Decider) -> pl.DataFrame: ...


_CHECKERS: dict[str, Callable[[Rule, Spec, pl.DataFrame], Checker]] = {
    "secret": SecretChecker,
    "python": PythonChecker,
    "judge": JudgeChecker,
}


class CompiledRules:
    """Making one refuses, by file and line, any rule that does not compile.

    `seeds` are the run's `records`, and `scenarios` the versions that it is graded by, if not today's.
    """

    def __init__(
        self,
        spec: Spec,
        *,
        production: bool,
        seeds: pl.DataFrame | None = None,
        scenarios: Mapping[str, Scenario] | None = None,
    ) -> None:
        self.spec, self.seeds = spec, RECORDS.frame() if seeds is None else seeds
        for rule in spec.rules:
            if rule.secret and (records := rule.secret.partition(".")[0]) not in spec.config.records:
                raise rule.place.at("secret").error(
                    f'no records "{records}".{did_you_mean(records, spec.config.records)}'
                )
        self.queries = [RuleQuery(rule, spec.config, production=production) for rule in spec.rules]
        checkers = _CHECKERS | {"retrieval": lambda rule, spec, _: RetrievalChecker(rule, spec, scenarios)}
        self.checkers = {
            rule.id: checkers[rule.checker](rule, spec, self.seeds) for rule in spec.rules if rule.must is None
        }

    def try_out(self) -> None:
        """Have DuckDB bind each query, so that what only it can refuse is refused before anything is spent."""
        with connect(self.spec.config.timezone) as connection:
            batch = Batch(connection, self.spec.config, {"origin": "rehearsal", "now": None})
            self._provide_records(batch)
            for query in self.queries:
                with _refusing(query.rule):
                    query.bind(batch)

    def check(self, batch: Batch, judge: Decider, left_out: pl.DataFrame) -> pl.DataFrame:
        """Every check of the batch: `FOUND` with the rule's `position`, in order of rule, conversation and event.

        `left_out` pairs each `scenario_id` with the `position`s of rules that do not score it.
        """
        self._provide_records(batch)
        frames = [FOUND.to_frame().with_columns(position=pl.lit(0, pl.UInt32))]
        unscored = batch.conversations.select("c", "scenario_id").join(left_out, on="scenario_id")
        for position, query in enumerate(self.queries):
            own = unscored.filter(position=position)["c"]
            found = self._check(query, batch, judge, ~pl.col("c").is_in(own.implode()))
            place = found["c"].cast(pl.Int64) * 2**32 + found["seq"]  # quicker to sort by than two columns
            in_order = found if place.is_sorted() else found[place.arg_sort()]
            frames.append(in_order.with_columns(position=pl.lit(position, pl.UInt32)))
        return pl.concat(frames, rechunk=True)

    def _check(self, query: RuleQuery, batch: Batch, judge: Decider, scored: pl.Expr) -> pl.DataFrame:
        rule = query.rule
        found = self._run(query, batch).filter(scored)
        if any(binding.ask for binding in rule.bindings.values()):
            # Only what SQL could not settle alone is put to the judge.
            answers = answers_to(rule, batch, found.filter(pl.col("held").is_null()), judge)
            found = self._run(query, batch, answers).filter(scored)
        if rule.id in self.checkers:
            settled = self.checkers[rule.id].check(batch, found.filter("held"), judge)
            found = pl.concat([settled, found.filter(pl.col("held").is_null())])
        return found.with_columns(pl.col("seq") - 1) if rule.site == "conversation" else found

    def _provide_records(self, batch: Batch) -> None:
        batch.register(SEEDS, self.seeds)
        for name in {name for query in self.queries for name in query.scope.records}:
            provide_versions(batch, name, [query.scope.sites for query in self.queries if name in query.scope.records])

    @staticmethod
    def _run(query: RuleQuery, batch: Batch, answers: pl.DataFrame | None = None) -> pl.DataFrame:
        with _refusing(query.rule):
            return query.run(batch, answers).cast(FOUND)


@contextmanager
def _refusing(rule: Rule) -> Iterator[None]:
    try:
        yield
    except (duckdb.BinderException, duckdb.ParserException) as error:
        raise rule.place.at("must").error(f"DuckDB cannot run this rule: {str(error).splitlines()[0]}") from None
