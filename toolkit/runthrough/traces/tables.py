"""The rows of a CSV, xlsx or Parquet file, or of a frame, as records."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from runthrough.errors import InputError
from runthrough.spec.sheets import LINE, WORKBOOKS, read_sheet, top_rows
from runthrough.spec.values import date_readings, settle
from runthrough.traces.columns import ColumnNames
from runthrough.traces.json_files import Records
from runthrough.traces.times import SAY_THE_ORDER
from runthrough.traces.trace import Origin

_PARQUET = b"PAR1"
_WORKBOOK = b"PK\x03\x04"
_BATCH = 2_000
_HEADER_LINES = 50
# A spreadsheet that loses a cell's format shows days since 1900. These are about the years 2010 to 2060.
_SPREADSHEET_DAYS = (40_000, 60_000)
_DAYS_TO_1970 = 25_569


class TableRow(dict[str, object]):
    """A record that came from a table, where a lone message cannot stand for a whole conversation."""


def is_table(head: bytes) -> bool:
    return head.startswith((_PARQUET, _WORKBOOK))


def table_records(path: Path, head: bytes, label: str, columns: ColumnNames) -> Records:
    if head.startswith(_PARQUET):
        return _parquet_records(path, label)
    cells = read_sheet(path, label=label, wanted=_header(_top(path, head, label), columns))
    if time := columns.find(tuple(cells.columns)).get("time"):
        cells = cells.with_columns(_times(cells[time], cells[LINE], label, columns).alias(time))
    return frame_records(cells.drop(LINE), label, cells[LINE])


def frame_records(frame: pl.DataFrame, label: str, lines: Iterable[int] | None = None) -> Records:
    numbers = range(1, frame.height + 1) if lines is None else lines
    rows = frame.fill_nan(None).iter_rows(named=True)
    return ((Origin(label, line), TableRow(row)) for line, row in zip(numbers, rows, strict=True))


def _times(cells: pl.Series, lines: pl.Series, label: str, columns: ColumnNames) -> pl.Series:
    """The column in a spelling that `Clock` reads. Only a whole column shows whether the day comes first."""
    if readings := date_readings(cells):
        likely = filter(None, [columns.settings.dates])
        return settle(readings, cells, lines, label=label, likely=likely, fix=SAY_THE_ORDER)
    days = cells.cast(pl.Float64, strict=False)
    if days.count() == cells.count() > 0 and days.is_between(*_SPREADSHEET_DAYS).all():
        return (((days - _DAYS_TO_1970) * 86_400).round().cast(pl.Int64) * 1000).cast(pl.Datetime("ms"))
    return cells


def _parquet_records(path: Path, label: str) -> Records:
    try:
        line = 1
        for batch in pl.scan_parquet(path, glob=False).collect_batches(chunk_size=_BATCH):
            yield from frame_records(batch, label, range(line, line + batch.height))
            line += batch.height
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{label}: cannot read it as Parquet ({error}). Export it again.") from None


def _top(path: Path, head: bytes, label: str) -> Iterable[Sequence[str]]:
    if path.suffix.lower() in WORKBOOKS:
        return top_rows(path, label=label)
    lines = head.decode("utf-8-sig", errors="replace").splitlines()[:_HEADER_LINES]
    return (re.split("[,;\t|]", line) for line in lines)


def _header(top: Iterable[Sequence[str]], columns: ColumnNames) -> list[str]:
    """Names by which to tell the header from a title above it, and its sheet from the others."""
    for cells in top:
        found = columns.find(tuple(cell.strip('" ') for cell in cells))
        if "role" in found and "text" in found:
            return [found["role"], found["text"]]
    return list(columns.mapped.values())
