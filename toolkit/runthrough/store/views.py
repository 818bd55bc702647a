"""SQL over a project's tables. Each is a view of its current rows."""

import glob
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

import duckdb
import polars as pl

from runthrough.errors import InputError, did_you_mean
from runthrough.store.files import have_same_columns
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import CHECKS, GRADINGS, RESULTS, RULES, SCORES
from runthrough.store.run_tables import CHANGES, CONVERSATIONS, EVENTS, PLAN, RECORDS, REPLACED, RUNS, USAGE
from runthrough.store.table import Table

RUN_TABLES = (RUNS, PLAN, RECORDS, CONVERSATIONS, EVENTS, CHANGES, USAGE, GRADINGS, RULES, CHECKS, SCORES, RESULTS)

RULE_COVERAGE = """
select rules.run_id, rules.rule_id,
       count(*) filter (verdict in ('kept', 'broken')) as checked,
       count(*) filter (verdict = 'broken') as broken,
       count(*) filter (verdict = 'unknown') as unknown
from rules left join scores using (run_id, rule_id)
group by rules.run_id, rules.rule_id, rules.position
order by rules.run_id, rules.position
"""
_DERIVED = {"rule_coverage": RULE_COVERAGE}
_RARE = re.compile(r"\b(INTERVAL|UNION|VARIANT|BIGNUM|BIT)\b(?![ '\"])")
_EVERY_TABLE = re.compile(r"(?i)(^|[;(])\s*show\b|\b(information_schema|duckdb_\w+|query_table)\b")

Computed = Mapping[str, Callable[[], pl.DataFrame]]
"""Tables that are worked out, not stored, and only if a query names them."""


def query(
    store: Store,
    sql: str,
    params: Sequence[object] | Mapping[str, object] | None = None,
    *,
    runs: Sequence[RunFolder] | None = None,
    computed: Computed | None = None,
    timezone: str = "UTC",
) -> pl.DataFrame:
    """The query's rows. With `runs`, the views hold only those runs, and no other's files are opened."""
    computed = computed or {}
    names = {*(table.name for table in RUN_TABLES), *_DERIVED, *computed}
    named = names if _EVERY_TABLE.search(sql) else names & _words(sql)
    named |= {word for name in named & _DERIVED.keys() for word in _words(_DERIVED[name])}
    every = store.folders()
    files = {
        table: [file for run in (every if runs is None else runs) for file in run.files(table)]
        for table in RUN_TABLES
        if table.name in named
    }
    files[REPLACED] = [file for run in every for file in run.files(REPLACED)]
    try:
        with _connection(store, sql) as db:
            db.execute("set enable_progress_bar = false; set Calendar = 'gregorian'; set TimeZone = ?", [timezone])
            _create_views(db, files)
            for name in named & computed.keys():
                db.register(name, in_place(computed[name]()))
            for name in named & _DERIVED.keys():
                db.execute(f"create temp view {name} as {_DERIVED[name]}")
            rows = db.sql(sql, params=params)
            return pl.DataFrame() if rows is None else pl.DataFrame(_plain(rows))
    except (duckdb.Error, pl.exceptions.ComputeError) as error:
        raise _explained(error, names) from None


def _connection(store: Store, sql: str) -> duckdb.DuckDBPyConnection:
    """Opening a database takes longer than most queries, so those that can leave nothing behind share one."""
    shared = _shared(store.path, os.getpid()).cursor()
    if all(statement.type == duckdb.StatementType.SELECT for statement in shared.extract_statements(sql)):
        return shared
    return _open(store)


@lru_cache(maxsize=2)
def _shared(path: Path, process: int) -> duckdb.DuckDBPyConnection:
    return _open(Store(path))


def _open(store: Store) -> duckdb.DuckDBPyConnection:
    settings = {"autoinstall_known_extensions": False, "enable_external_file_cache": False}
    return duckdb.connect(config={**settings, "temp_directory": str(store.spill)})


def in_place(frame: pl.DataFrame) -> pl.Series:
    """The frame as DuckDB reads it without going through pyarrow. It learns the length too, and plans joins by it."""
    return frame.to_struct()


def _words(sql: str) -> set[str]:
    return set(re.findall(r"\w+", sql.lower()))


def _create_views(db: duckdb.DuckDBPyConnection, files: dict[Table, list[Path]]) -> None:
    def stored(table: Table) -> duckdb.DuckDBPyRelation:
        if not files[table]:
            return db.from_arrow(in_place(table.frame()))
        paths = [glob.escape(str(file)) for file in files[table]]
        # Matching columns by name opens every file again each time that the query is bound.
        return db.read_parquet(paths, union_by_name=not have_same_columns(files[table]), hive_partitioning=False)

    replaced = stored(REPLACED).set_alias("replaced") if files[REPLACED] else None
    for table in files.keys() - {REPLACED}:
        rows = stored(table)
        if replaced is not None and "conversation_id" in table.columns:
            rows = rows.join(replaced, "conversation_id", how="anti")
        db.register(table.name, rows)


def _plain(rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """The rows as polars can take them: sums of whole numbers whole, rare types as text, and no name twice."""
    casts = [
        "::bigint" if kind == "HUGEINT" else "::varchar" * bool(_RARE.search(kind)) for kind in map(str, rows.types)
    ]
    names: list[str] = []
    for name in rows.columns:
        names.append(next(free for n in count() if (free := f"{name}_{n}" if n else name) not in names))
    if not any(casts) and names == rows.columns:
        return rows
    columns = enumerate(zip(casts, names, strict=True), 1)
    return rows.select(*(duckdb.SQLExpression(f"#{n}{cast}").alias(name) for n, (cast, name) in columns))


def _explained(error: Exception, tables: set[str]) -> InputError:
    if missing := re.search(r"Table with name \"?(\w+)\"? does not exist", str(error)):
        return InputError(f'no table "{missing[1]}".{did_you_mean(missing[1], tables)}')
    return InputError(str(error).strip())
