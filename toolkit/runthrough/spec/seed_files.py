"""A seed file of any format as rows of plain JSON values."""

import json
import math
from collections import Counter
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from runthrough.errors import InputError
from runthrough.spec.config import Records
from runthrough.spec.files import check_size, read_text
from runthrough.spec.sheets import LINE, MAX_MB, WORKBOOKS, Sheet, open_sheet, respell
from runthrough.spec.values import Readings, date_readings, number_readings, settle
from runthrough.spec.yaml import MAX_DEPTH

Row = dict[str, Any]
Rows = tuple[list[Row], Callable[[int], str]]

# Only in a column that otherwise holds numbers, dates or booleans: elsewhere "NA" may be Namibia.
_NO_VALUE = ["n/a", "na", "#n/a", "nan", "null", "none", "-", "–", "—"]


def read_rows(path: Path, label: str, name: str, records: Records) -> Rows:
    """The rows of the table `name`, and a function that says where in the file the row of an index is."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt", *WORKBOOKS):
        sheet = open_sheet(path, label=label, wanted=records.key, tab=records.sheet)
        _refuse_totals(sheet, label, records)
        return _zipped(_typed(sheet, label, name, records)), lambda index: f"{label}:{sheet.cells[LINE][index]}"
    if suffix in (".jsonl", ".ndjson"):
        text = read_text(path, label=label, max_mb=MAX_MB)
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        values = [_json(line, label, number) for number, line in lines]
        return _objects(values, records, lambda index: f"{label}:{lines[index][0]}")
    if suffix == ".json":
        values = _listed(_json(read_text(path, label=label, max_mb=MAX_MB), label, 1), name, records)
    elif suffix == ".parquet":
        values = _parquet(path, label)
    else:
        raise InputError(f"{label}: a file of records should end in .csv, .tsv, .xlsx, .json, .jsonl or .parquet.")
    return _objects(values, records, lambda index: f"{label}, record {index + 1}")


def _refuse_totals(sheet: Sheet, label: str, records: Records) -> None:
    """A last row keyed "Total" with gaps in it is a spreadsheet's sum, which tools would take for a record."""
    for row in sheet.cells.tail(1).to_dicts():
        key = row[records.key[0]] or ""
        if key.rstrip(":").casefold() in ("total", "totals", "grand total", "sum") and None in row.values():
            raise InputError(f'{label}:{row[LINE]}: "{key}" looks like a row of totals, not a record. Remove the row.')


def _zipped(columns: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _typed(sheet: Sheet, label: str, name: str, records: Records) -> dict[str, list[Any]]:
    """Each column as booleans, numbers or dates if all its cells are, else as text."""
    frame, lines = sheet.cells.drop(LINE), sheet.cells[LINE]
    blanked = frame.select(pl.when(~pl.all().str.to_lowercase().is_in(_NO_VALUE)).then(pl.all()))
    text = {column.casefold() for column in [*records.key, *records.text]}
    filled = [cells for cells in blanked if cells.count() and cells.name.casefold() not in text]
    numbers = {cells.name: found for cells in filled if (found := number_readings(cells))}
    dates = {cells.name: found for cells in filled if cells.name not in numbers and (found := date_readings(cells))}
    marks = _likely(records.decimal, numbers)
    # Where a decimal comma is usual, spreadsheets do not separate cells with commas.
    if records.decimal is None and sheet.separator in (",", None):
        marks.add("point")
    orders = _likely(records.dates, dates)
    setting = f"Say which under records.{name} in runthrough.yaml:"
    columns = frame.to_dict(as_series=False)
    for cells in filled:
        if readings := numbers.get(cells.name):
            fix = f'{setting} "decimal: point" or "decimal: comma".'
            plain = settle(readings, cells, lines, label=label, likely=marks, fix=fix)
            columns[cells.name] = [None if each is None else _number(each) for each in plain.cast(pl.Float64).to_list()]
        elif readings := dates.get(cells.name):
            fix = f'{setting} "dates: day_first" or "dates: month_first".'
            columns[cells.name] = settle(readings, cells, lines, label=label, likely=orders, fix=fix).to_list()
        elif (lower := cells.str.to_lowercase()).is_in(["true", "false"]).all():
            columns[cells.name] = (lower == "true").to_list()
    return columns


def _likely(stated: str | None, columns: dict[str, Readings]) -> set[str]:
    """The convention that the settings state, else those of the columns that fit only one."""
    return {stated} if stated else {next(iter(readings)) for readings in columns.values() if len(readings) == 1}


def _number(value: float) -> float | int | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


class _RepeatedName(ValueError):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> Row:
    if len(value := dict(pairs)) < len(pairs):
        raise _RepeatedName(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return value


def _finite(digits: str) -> float | None:
    return number if math.isfinite(number := float(digits)) else None


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_finite, parse_constant=_finite)


def _json(text: str, label: str, line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        fix = "Name a file with one record a line .jsonl." if error.msg == "Extra data" else "Correct it there."
        where = f"{label}:{line + error.lineno - 1}"
        raise InputError(f"{where}: not valid JSON at column {error.colno}: {error.msg}. {fix}") from None
    except _RepeatedName as error:
        where = label if "\n" in text else f"{label}:{line}"
        raise InputError(f'{where}: "{error}" is in one object twice. Remove one.') from None
    except RecursionError, ValueError:
        raise InputError(f"{label}:{line}: the JSON is nested too deeply, or a number is too long.") from None


def _listed(value: Any, name: str, records: Records) -> list[Any]:
    """The records of a JSON document: a list, an object of them by key, or either inside a wrapper."""
    if isinstance(value, dict) and isinstance(value.get(name), dict | list):
        value = value[name]
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if records.key[0] in value:
        return [value]
    if len(lists := [each for each in value.values() if isinstance(each, list)]) == 1:
        return lists[0]
    if len(records.key) > 1:
        return list(value.values())
    return [{records.key[0]: key} | each if isinstance(each, dict) else each for key, each in value.items()]


def _parquet(path: Path, label: str) -> list[Row]:
    try:
        check_size(path, label=label, max_mb=MAX_MB)
        frame = pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        raise InputError(f"{label}: cannot read it as Parquet. Write the file again.") from None
    return _zipped({column.name: [_plain(value) for value in column.to_list()] for column in frame})


def _plain(value: Any) -> Any:
    match value:
        case str() | int() | None:
            return value
        case float() | Decimal():
            return _number(float(value))
        case date() | time():
            return value.isoformat()
        case list():
            return [_plain(each) for each in value]
        case dict():
            return {field: _plain(each) for field, each in value.items()}
    return str(value)


def _too_deep(record: Row) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        members = (each for held in level for each in (held.values() if isinstance(held, dict) else held))
        if not (level := [each for each in members if isinstance(each, dict | list)]):
            return False
    return True


def _objects(values: list[Any], records: Records, where: Callable[[int], str]) -> Rows:
    fields = cache(lambda names: respell(names, records.key))
    for index, value in enumerate(values):
        if not isinstance(value, dict):
            raise InputError(f'{where(index)}: a record should be an object, such as {{"{records.key[0]}": "A1"}}.')
        if _too_deep(value):
            raise InputError(f"{where(index)}: the record is nested more than {MAX_DEPTH} deep.")
        if not all(field in value for field in records.key):
            values[index] = dict(zip(fields(tuple(value)), value.values(), strict=True))
    return values, where
