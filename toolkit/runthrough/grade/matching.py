"""Many expectations' `where` and `must` over many records or calls, in a few queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import duckdb
import polars as pl

from runthrough.conditions.compiler import compile_condition
from runthrough.conditions.explain import why
from runthrough.conditions.parse import literal
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term, document
from runthrough.grade.event_names import event_members
from runthrough.store.views import Stream

_PER_QUERY = 40


@dataclass(frozen=True)
class Test:
    where: str | None
    must: str | None = None


@dataclass(frozen=True)
class Match:
    """A row that `where` did not rule out. `sure` is false if it could not be told."""

    sure: bool
    held: bool | None
    why: str | None


def record_scope() -> Scope:
    """Over `rows` with a `record` and `now`, where a record's fields are bare names."""
    record, now = document("record", ""), Term("now", "time", "now")
    return Scope("rows", lambda name: now if name == "now" else record.member(name), absent_differs=True)


def call_scope() -> Scope:
    """Over `rows` of events, where a bare name that is not the call's own is an argument."""
    names = event_members("") | {"now": Term("now", "time", "now")}
    return Scope("rows", lambda name: names.get(name.lower()) or names["args"].member(name))


def match(
    connection: duckdb.DuckDBPyConnection, rows: pl.DataFrame, tests: Sequence[Test], new_scope: Callable[[], Scope]
) -> dict[Test, dict[int, Match]]:
    """For each test, the rows that its `where` does not rule out, by index."""
    connection.register("rows", Stream(rows.with_row_index("_n")))
    found: dict[Test, dict[int, Match]] = {}
    for start in range(0, len(tests), _PER_QUERY):
        chunk, scope = tests[start : start + _PER_QUERY], new_scope()
        columns = [_matches(scope, test) for test in chunk]
        [lists] = connection.execute(f"select {', '.join(columns)} from {scope.rows()}").fetchall()
        for test, matches in zip(chunk, lists, strict=True):
            found[test] = {n: Match(*rest) for n, *rest in sorted(matches or [])}
    return found


def _matches(scope: Scope, test: Test) -> str:
    scope.doubts = []
    where = compile_condition(scope, test.where or "true")
    must = compile_condition(scope, test.must or "true")
    unknown = scope.why_unknown("a value cannot be read")
    undecided = f"{where.sql} is null or {must.sql} is null"
    reason = f"case when {undecided} then {unknown} when not {must.sql} then {why(must, False)} end"
    row = f"row(_n, {where.sql} is not null, {must.sql}, {reason})"
    return f"list({row}) filter (coalesce({where.sql}, true)) as {literal(f'_{next(scope.numbers)}')}"
