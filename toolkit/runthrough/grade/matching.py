"""Many expectations' `where` and `must` over many records or calls, in a query for each shape of condition."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import duckdb
import polars as pl

from runthrough.conditions.compiler import compile_value
from runthrough.conditions.explain import why
from runthrough.conditions.reading import read
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term, document
from runthrough.grade.event_names import event_members
from runthrough.grade.matching_shapes import NewScope, Shape, Slot, shape_of
from runthrough.store.views import in_place

_PAIRS_A_QUERY = 500_000
_PAIR = pl.Schema({"_test": pl.UInt32, "_n": pl.UInt32})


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


Matches = dict[Test, dict[int, Match]]
"""For each test, the rows that its `where` does not rule out, by index and in order."""


def match_records(connection: duckdb.DuckDBPyConnection, rows: pl.DataFrame, tests: Iterable[Test]) -> Matches:
    """Each test over all the records."""
    every = list(dict.fromkeys(tests))
    found: Matches = {test: {} for test in every}
    by_keys = defaultdict(list)
    for test in every:
        where, _ = _shapes(test, record_scope)
        by_keys[tuple(slot for slot in where.slots if slot.equal)].append(test)
    for keys, alike in by_keys.items():
        for pairs in _candidates(connection, rows, alike, keys):
            _try(connection, rows, alike, pairs, record_scope, found)
    return found


def match_calls(
    connection: duckdb.DuckDBPyConnection, rows: pl.DataFrame, wanted: Mapping[Test, Iterable[int]]
) -> Matches:
    """Each test over the calls of these indexes."""
    found: Matches = {test: {} for test in wanted}
    pairs = [(number, n) for number, indexes in enumerate(wanted.values()) for n in indexes]
    _try(connection, rows, list(wanted), pl.DataFrame(pairs, _PAIR, orient="row"), call_scope, found)
    return found


def _shapes(test: Test, new_scope: NewScope) -> tuple[Shape, Shape]:
    return shape_of(test.where or "true", new_scope, "_where")[0], shape_of(test.must or "true", new_scope, "_must")[0]


def _literals(tests: list[Test], new_scope: NewScope) -> pl.DataFrame:
    """A row for each test, with the columns of its slots."""
    rows = [
        {"_test": number}
        | shape_of(test.where or "true", new_scope, "_where")[1]
        | shape_of(test.must or "true", new_scope, "_must")[1]
        for number, test in enumerate(tests)
    ]
    return pl.DataFrame(rows, {name: pl.String for row in rows for name in row} | {"_test": pl.UInt32})


def _candidates(
    connection: duckdb.DuckDBPyConnection, rows: pl.DataFrame, tests: list[Test], keys: tuple[Slot, ...]
) -> Iterator[pl.DataFrame]:
    """Pairs of a test and a record that its equalities do not rule out: each field is equal or cannot be read."""
    scope = record_scope()
    fields = [read(scope, compile_value(scope, key.field), key.type) for key in keys]
    connection.register("rows", in_place(rows.with_row_index("_n")))
    columns = ["_n", *(f"{field.sql} as _key{number}" for number, field in enumerate(fields))]
    absent = " or ".join(["false", *(f"({field.sql} is null and {field.is_absent})" for field in fields)])
    keyed = pl.DataFrame(
        connection.sql(f"select {', '.join(columns)} from {scope.rows()} where ({absent}) is not true")
    )
    unnarrowed = keyed.filter(pl.any_horizontal(pl.all().is_null())) if keys else keyed
    if keys:
        connection.register("keyed", in_place(keyed))
        connection.register("tests", in_place(_literals(tests, record_scope)))
        equal = " and ".join(f"_key{number} = {key.term.sql}" for number, key in enumerate(keys))
        narrowed = pl.DataFrame(connection.sql(f"select _test, _n from keyed join tests on {equal}"))
    else:
        narrowed = _PAIR.to_frame()
    numbers = pl.select(_test=pl.int_range(len(tests), dtype=pl.UInt32))
    for some in numbers.iter_slices(max(1, _PAIRS_A_QUERY // max(1, unnarrowed.height))):
        yield pl.concat([narrowed.join(some, on="_test"), some.join(unnarrowed.select("_n"), how="cross")])


def _try(
    connection: duckdb.DuckDBPyConnection,
    rows: pl.DataFrame,
    tests: list[Test],
    pairs: pl.DataFrame,
    new_scope: NewScope,
    found: Matches,
) -> None:
    """Add to `found` what comes of these pairs of a test's number and a row's."""
    by_shapes = defaultdict(list)
    for number in pairs["_test"].unique():
        by_shapes[_shapes(tests[number], new_scope)].append(number)
    for (where, must), numbers in by_shapes.items():
        alike = [tests[number] for number in numbers]
        literals = _literals(alike, new_scope).with_columns(_test=pl.Series(numbers, dtype=pl.UInt32))
        own = pairs.join(literals, on="_test")
        connection.register("rows", in_place(own.hstack(rows[own["_n"]])))
        for number, n, *rest in connection.execute(_query(new_scope(), where, must)).fetchall():
            found[tests[number]][n] = Match(*rest)


def _query(scope: Scope, where_shape: Shape, must_shape: Shape) -> str:
    where, must = where_shape.compile(scope), must_shape.compile(scope)
    unknown = scope.why_unknown("a value cannot be read")
    undecided = f"{where.sql} is null or {must.sql} is null"
    reason = f"case when {undecided} then {unknown} when not {must.sql} then {why(must, False)} end"
    columns = f"_test, _n, {where.sql} is not null, {must.sql}, {reason}"
    return f"select {columns} from {scope.rows()} where coalesce({where.sql}, true) order by _n"
