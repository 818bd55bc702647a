"""A table as people save it (CSV, TSV or xlsx), read as text cells under its header.

This imports polars, so the rest of `spec` imports it only inside functions.
"""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

import polars as pl
lazy import fastexcel

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.files import check_size, check_unpacked_size, read_text

LINE = "__line__"
MAX_MB = 500
MAX_CELLS = 50_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_ROWS_BEFORE_HEADER = 50

_Row = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Sheet:
    """A table's cells, and the separator between them (none in a workbook), which hints at its decimal mark."""

    cells: pl.DataFrame
    separator: str | None


def read_sheet(path: Path, *, label: str, wanted: Sequence[str]) -> pl.DataFrame:
    """The cells under the first row that names every `wanted` column, as text, with each row's number in `LINE`.

    Cells are trimmed and empty ones are null. Empty rows and repeats of the header are left out.
    """
    return open_sheet(path, label=label, wanted=wanted).cells


def open_sheet(path: Path, *, label: str, wanted: Sequence[str], tab: str | None = None) -> Sheet:
    """As `read_sheet`, with the separator. `tab` chooses among a workbook's sheets."""
    if path.suffix.lower() in WORKBOOKS:
        return Sheet(_cells(_workbook_rows(path, label, wanted, tab), label, wanted), None)
    text = read_text(path, label=label, max_mb=MAX_MB)
    csv.field_size_limit(MAX_MB * 2**20)
    tops = {mark: _top(_text_rows(text[: 2**20], mark, label, strict=False)) for mark in _SEPARATORS}
    separator = max(tops, key=lambda mark: _fit(tops[mark], wanted))
    return Sheet(_cells(_text_rows(text, separator, label, strict=True), label, wanted), separator)


def respell(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Column names in the style of the `wanted` ones: where `order_id` is headed "Order ID", "Paid" is `paid`."""
    missing = {_fold(name): name for name in wanted if name not in names}
    snake_case = bool(missing) and all(re.fullmatch(r"[a-z0-9_]+", name) for name in wanted)
    return [
        missing.get(_fold(name))
        or ("_".join(name.lower().split()) if snake_case and not re.search("[a-z][A-Z]", name) else name)
        for name in names
    ]


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _top(rows: Iterable[_Row]) -> list[_Row]:
    return list(islice(rows, _ROWS_BEFORE_HEADER))


def _is_header(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    return set(map(_fold, wanted)) <= set(map(_fold, cells))


def _width(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _header(top: Sequence[_Row], wanted: Sequence[str]) -> _Row | None:
    """The first row that names the wanted columns; a lone cell only if no wider row does, as it may be a title."""
    return max((row for row in top if _is_header(row[1], wanted)), key=lambda row: _width(row[1]) > 1, default=None)


def _fit(top: Sequence[_Row], wanted: Sequence[str]) -> tuple[bool, int]:
    """How well a separator splits the file: whether that gives the header, and into how many cells."""
    header = _header(top, wanted)
    return header is not None, _width(header[1]) if header else max((_width(cells) for _, cells in top), default=0)


def _text_rows(text: str, separator: str, label: str, *, strict: bool) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'{label}:{line}: a quoted cell does not end properly. Close the quote, and write a " inside it as "".'
        ) from None


def top_rows(path: Path, *, label: str) -> Iterator[Sequence[str]]:
    """The rows that could be a workbook's header, from each of its sheets."""
    return (cells for frame in _sheets(path, label, None).values() for _, cells in _top(_frame_rows(frame)))


def _sheets(path: Path, label: str, tab: str | None) -> dict[str, pl.DataFrame]:
    try:
        check_size(path, label=label, max_mb=MAX_MB)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_workbook(archive, label)
        book = fastexcel.read_excel(path)
        if tab is not None and tab not in book.sheet_names:
            raise InputError(f'{label}: no sheet "{tab}".{did_you_mean(tab, book.sheet_names)}')
        return {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars().fill_null("")
            for name in (book.sheet_names if tab is None else [tab])
        }
    except fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError:
        raise InputError(f"{label}: cannot read it as a workbook. Save it again as xlsx, with no password.") from None


def _workbook_rows(path: Path, label: str, wanted: Sequence[str], tab: str | None) -> Iterator[_Row]:
    frames = _sheets(path, label, tab)
    fitting = [name for name, frame in frames.items() if _header(_top(_frame_rows(frame)), wanted)]
    if len(fitting) > 1 and not wanted:
        raise InputError(f"{label}: it is not clear which of the sheets {', '.join(fitting)} to read. Keep one.")
    if len(fitting) > 1:
        raise InputError(
            f"{label}: the sheets {', '.join(fitting)} all have the columns {', '.join(wanted)}. "
            f'Keep one, or choose with "sheet: {fitting[0]}" beside the file\'s name.'
        )
    return _frame_rows(frames[fitting[0]] if fitting else max(frames.values(), key=len))


def _check_workbook(archive: zipfile.ZipFile, label: str) -> None:
    """The reader sets memory aside for every cell up to the furthest, so one stray value can end the process."""
    check_unpacked_size(archive, label=label, max_mb=MAX_MB)
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        with archive.open(name) as sheet:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
        columns = reduce(lambda count, letter: count * 26 + letter - ord("A") + 1, corner[1], 0) if corner else 0
        if corner and columns * int(corner[2]) > MAX_CELLS:
            raise InputError(
                f"{label}: a sheet reaches cell {(corner[1] + corner[2]).decode()}, which is over the limit of "
                f"{MAX_CELLS:,} cells. Delete the unused rows and columns, or save it as CSV."
            )


def _frame_rows(frame: pl.DataFrame) -> Iterator[_Row]:
    return ((line, cells) for line, cells in enumerate(frame.iter_rows(), 1) if any(cells))


def _cells(rows: Iterable[_Row], label: str, wanted: Sequence[str]) -> pl.DataFrame:
    rows = list(rows)
    top = _top(rows)
    if (header := _header(top, wanted)) is None:
        raise _no_header(top, label, wanted)
    header_line, heads = header
    names = respell([" ".join(head.split()) for head in heads], wanted)
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f'{label}:{header_line}: {count} columns are called "{name}". Rename all but one.')
        if re.fullmatch(rf"\*|\^.*\$|{LINE}", name):  # polars would take the first two for patterns
            raise InputError(f'{label}:{header_line}: a column cannot be called "{name}". Rename it.')
    body = [(line, cells) for line, cells in rows if line > header_line and cells != heads]
    if len(body) * len(names) > MAX_CELLS:
        raise InputError(f"{label}: the table is over the limit of {MAX_CELLS:,} cells. Split it.")
    for index, (line, cells) in enumerate(body):
        if len(cells) < len(names):
            body[index] = line, [*cells, *[""] * (len(names) - len(cells))]
        elif len(cells) > len(names) and _width(cells[len(names) :]):
            raise InputError(
                f"{label}:{line}: the row has {len(cells)} cells and the header has {len(names)}. "
                "Put quotes around a cell that holds the separator."
            )
    columns = {name: [cells[index] for _, cells in body] for index, name in enumerate(names) if name}
    return (
        pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
        .select(pl.all().str.strip_chars().replace("", None))
        .with_columns(pl.Series(LINE, [line for line, _ in body], pl.Int64))
        .filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
    )


def _no_header(top: Sequence[_Row], label: str, wanted: Sequence[str]) -> InputError:
    if not top:
        return InputError(f"{label}: the file is empty. It needs a header row with {', '.join(wanted)}.")
    line, likeliest = max(top, key=lambda row: (sum(_is_header(row[1], [name]) for name in wanted), _width(row[1])))
    missing = next(name for name in wanted if not _is_header(likeliest, [name]))
    heads = [head.strip()[:60] for head in likeliest if head.strip()]
    return InputError(f'{label}:{line}: no column "{missing}".{did_you_mean(missing, heads)}')
