"""A rule as one set-wise query."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from runthrough.conditions.compiler import compile_condition, compile_value
from runthrough.conditions.explain import why
from runthrough.conditions.parse import ConditionError, literal, size_written_out
from runthrough.conditions.terms import Term
from runthrough.errors import did_you_mean
from runthrough.grade.batch import Batch
from runthrough.grade.check import FOUND
from runthrough.grade.event_bindings import bind_events
from runthrough.grade.event_names import NAMES
from runthrough.grade.record_bindings import bind_record
from runthrough.grade.rule_scope import CONTEXTS, RuleScope
from runthrough.spec.config import Config
from runthrough.spec.rules import Binding, Rule
from runthrough.spec.yaml import Place

ANSWERS = "answers"
ANSWER_COLUMNS = pl.Schema({"c": pl.UInt32, "seq": pl.Int64, "name": pl.String, "value": pl.Boolean, "why": pl.String})
"""What a judge said to a rule's `ask` bindings, as queries read it."""
_NO_ANSWERS = ANSWER_COLUMNS.to_frame()


@contextmanager
def written_at(place: Place, what: str) -> Iterator[None]:
    """Turn a condition's error into one with its file and line."""
    try:
        yield
    except ConditionError as error:
        raise place.error(f"{what}: {error}") from None


class RuleQuery:
    """Gives a row for each check: `c`, `seq`, `held` (true, false or null) and `why`.

    For a checker other than `must`, `held` says only that the check applies, and that checker does the rest.
    """

    def __init__(self, rule: Rule, config: Config, *, production: bool) -> None:
        self.rule, self.config, self.production = rule, config, production
        self.scope = scope = RuleScope(rule)
        self.sizes: dict[str, int] = {}
        for name, binding in rule.bindings.items():
            with written_at(rule.place.at("with", name), name):
                scope.bound[name.lower()] = self._bind(name, binding)
        applies = held = "true"
        broken = "null"
        if rule.when is not None:
            with written_at(rule.place.at("if"), "if"):
                applies = compile_condition(scope, rule.when).sql
            scope.relation = f"(select * from {scope.rows()} where coalesce({applies}, true))"
        if rule.must is not None:
            with written_at(rule.place.at("must"), "must"):
                must = compile_condition(scope, rule.must)
            held, broken = must.sql, why(must, False)
        unknown = scope.why_unknown(f'a value in "{" ".join((rule.must or rule.when or "").split())}" cannot be read')
        rows = f"select *, case when {applies} then {held} end as _held from {scope.rows()}"
        self.sql = (
            f"with {', '.join([*scope.subqueries, f'checked as ({rows})'])} "
            f"select c, seq, _held as held, case when not _held then {broken} when _held is null then "
            f"case when {applies} is null then 'cannot tell whether it applies: ' else '' end || {unknown} end as why "
            "from checked"
        )

    def run(self, batch: Batch, answers: pl.DataFrame | None = None) -> pl.DataFrame:
        if batch.events_of(self.scope.sites).is_empty():  # planning costs as much for no rows as for many
            return FOUND.to_frame()
        self._provide(batch, answers)
        return batch.query(self.sql)

    def bind(self, batch: Batch) -> None:
        """Have DuckDB refuse the query if it is going to."""
        self._provide(batch, None)
        batch.connection.sql(self.sql)

    def _provide(self, batch: Batch, answers: pl.DataFrame | None) -> None:
        for targets in self.scope.targets:
            batch.provide(targets, self.scope.said)
        if self.scope.with_context:
            batch.register(CONTEXTS, batch.contexts.to_frame("context").with_row_index("c"))
        batch.register(ANSWERS, _NO_ANSWERS if answers is None else answers)

    def _bind(self, name: str, binding: Binding) -> Term:
        scope = self.scope
        if name.lower() in (*NAMES, *scope.bound) or not re.fullmatch(r"[^\W\d]\w*", name):
            raise ConditionError("a binding needs a name of its own, made of letters, digits and _.")
        if binding.value is not None:
            self.sizes[name.lower()] = size_written_out(binding.value, self.sizes)
            term = compile_value(scope, binding.value)
            return replace(term, label=name, constant=None, shown=None) if term.type != "text" else term.named(name)
        if binding.ask is not None:
            return self._bind_ask(name, binding.ask)
        if binding.record is None:
            return bind_events(scope, name, binding)
        if binding.record not in self.config.records:
            hint = did_you_mean(binding.record, self.config.records) or " Declare them in runthrough.yaml."
            raise ConditionError(f'no records "{binding.record}".{hint}')
        return bind_record(scope, name, binding, self.config.records[binding.record], production=self.production)

    def _bind_ask(self, name: str, question: str) -> Term:
        p = f"_b{next(self.scope.numbers)}_"
        self.scope.join(
            f"{p}value, {p}why",
            f'left join (select columns(*) as "{p}\\0" from {ANSWERS} where name = {literal(name)}) '
            f"on c = {p}c and seq = {p}seq",
        )
        self.scope.doubt(f"{p}value is null", f"{literal(f'{name}: ')} || {p}why")
        yes, no = (f"{literal(f'{question} {word}: ')} || {p}why" for word in ("Yes", "No"))
        return Term(f"{p}value", "bool", name, when_true=yes, when_false=no)
