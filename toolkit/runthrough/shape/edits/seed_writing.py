"""Writing one record into a seed file of any format. It counts only if the table then reads back as meant."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from runthrough.errors import InputError
from runthrough.shape.edits.draft import Draft
from runthrough.spec.config import Records
from runthrough.spec.keys import key_text
from runthrough.spec.seed_files import _listed
from runthrough.spec.sheets import LINE, WORKBOOKS, open_sheet, respell

_BOM = "\ufeff"
_DATE_SPELLINGS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")
Row = dict[str, Any]


class _Edit(NamedTuple):
    """`position` is the record's place in its table, None for a new one. `values` is None to remove it."""

    name: str
    records: Records
    position: int | None
    values: Row | None


def write_record(draft: Draft, name: str, key: Sequence[str], values: Row | None) -> None:
    """Set these fields of a record, which is added if need be. None removes it."""
    if draft.spec.config.records[name].file is None:
        if (draft.root / (own := f"records/{name}.jsonl")).exists():
            raise InputError(f"records.{name} has no file, and {own} is taken. Name its file in runthrough.yaml.")
        draft.write(draft.root / own, "")
        draft.change(draft.spec.config.place.at("records", name), {"file": own})
    records, table, text = draft.spec.config.records[name], draft.spec.seeds[name], key_text(key)
    index = list(table).index(text) if text in table else None
    if values is not None:
        values = {field: value for field, value in values.items() if field not in records.key}
        values = values if text in table else dict(zip(records.key, key, strict=True)) | values
    file, reason = draft.root / str(records.file), "other records would change with it"
    for new in list(_rewritten(file, _Edit(name, records, index, values))):
        draft.write(file, new)
        try:
            after = dict(draft.spec.seeds[name])
        except InputError as error:
            reason = str(error).rstrip(".")
            continue
        record = after.pop(text, None)
        if after == {each: old for each, old in table.items() if each != text} and _holds(
            record, table.get(text), values
        ):
            return
    raise InputError(
        f"{records.file} would not read back right ({reason}). Give each field a value of the kind that its column has."
    )


def _holds(record: Row | None, old: Row | None, values: Row | None) -> bool:
    if record is None or values is None:
        return record is values
    return all(key_text(record.get(field)) == key_text(value) for field, value in ((old or {}) | values).items())


def _rewritten(file: Path, edit: _Edit) -> Iterator[str | bytes]:
    """The ways that the file might be written, the likeliest first."""
    suffix = file.suffix.lower()
    if suffix in WORKBOOKS:
        raise InputError(
            f"{edit.records.file} is a workbook, whose formulas and layout an edit could lose. "
            "Change it in a spreadsheet, or save it as CSV and name that in runthrough.yaml."
        )
    if suffix == ".parquet":
        yield _parquet(file, edit)
        return
    text = file.read_bytes().decode()
    mark, newline = _BOM * text.startswith(_BOM), "\r\n" if "\r\n" in text else "\n"
    text = text.removeprefix(_BOM)
    if suffix == ".json":
        yield mark + _json(text, edit).replace("\n", newline)
    elif suffix in (".jsonl", ".ndjson"):
        yield mark + _json_lines(text, edit, newline)
    else:
        yield from (mark + each for each in dict.fromkeys(_separated(file, text, edit, newline)))


def _updated(written: Row, edit: _Edit) -> Row:
    spelt = dict(zip(respell(list(written), edit.records.key), written, strict=True))
    return written | {spelt.get(field, field): value for field, value in (edit.values or {}).items()}


def _ended(text: str, newline: str) -> str:
    return text if not text or text.endswith("\n") else text + newline


def _json_lines(text: str, edit: _Edit, newline: str) -> str:
    if edit.position is None:
        return _ended(text, newline) + json.dumps(edit.values, ensure_ascii=False) + newline
    line = [line for line in re.finditer(r"[^\n]*\n?", text) if line[0].strip()][edit.position]
    new = json.dumps(_updated(json.loads(line[0]), edit), ensure_ascii=False) + newline
    return text[: line.start()] + new * (edit.values is not None) + text[line.end() :]


def _json(text: str, edit: _Edit) -> str:
    whole = json.loads(text)
    holder = whole[edit.name] if isinstance(whole, dict) and isinstance(whole.get(edit.name), dict | list) else whole
    if isinstance(holder, dict) and edit.records.key[0] in holder:
        whole = holder = [holder]
    elif any((listed := _listed(holder, edit.name, edit.records)) is each for each in _values(holder)):
        holder = listed
    if edit.position is None and isinstance(holder, list):
        holder.append(edit.values)
    elif edit.position is None:
        holder["-".join((edit.values or {})[field] for field in edit.records.key)] = edit.values
    else:
        at = edit.position if isinstance(holder, list) else list(holder)[edit.position]
        if edit.values is None:
            del holder[at]
        else:
            holder[at] = _updated(holder[at], edit)
    indent = re.search(r"\n([ \t]+)", text)
    return json.dumps(whole, indent=indent[1] if indent else None, ensure_ascii=False) + "\n"


def _values(holder: object) -> list[object]:
    return list(holder.values()) if isinstance(holder, dict) else []


def _parquet(file: Path, edit: _Edit) -> bytes:
    frame, written = pl.read_parquet(file, glob=False), io.BytesIO()
    at = frame.height if edit.position is None else edit.position
    spelt = dict(zip(respell(frame.columns, edit.records.key), frame.columns, strict=True))
    try:
        row = frame.clear(1) if edit.position is None else frame.slice(at, 1)
        row = row.with_columns(
            pl.Series(spelt[field], [value]).cast(frame.schema[spelt[field]])
            for field, value in (edit.values or {}).items()
        )
    except pl.exceptions.PolarsError, KeyError, TypeError:
        raise InputError(f"{edit.records.file}: give each field a value of the kind that its column has.") from None
    pl.concat([frame.head(at), row.head(edit.values is not None), frame.slice(at + 1)]).write_parquet(written)
    return written.getvalue()


def _separated(file: Path, text: str, edit: _Edit, newline: str) -> Iterator[str]:
    """Only the record's own line is written again."""
    sheet = open_sheet(file, label=str(edit.records.file), wanted=edit.records.key)
    lines, separator = io.StringIO(text, newline="").readlines(), sheet.separator or ","
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(cells, reader.line_num) for cells in reader]
    named = (respell([" ".join(cell.split()) for cell in cells], edit.records.key) for cells, _ in rows)
    columns = next((names for names in named if list(filter(None, names)) == sheet.cells.drop(LINE).columns), None)
    if columns is None:
        raise InputError(f"{edit.records.file} has no plain header row, so it is not edited. Change it by hand.")
    if edit.position is None:
        before, cells, after = _ended(text, newline), list[str](), ""
    else:
        start = sheet.cells[LINE][edit.position] - 1
        cells, end = next((cells, end) for cells, end in rows if end > start)
        before, after = "".join(lines[:start]), "".join(lines[end:])
    if edit.values is None:
        yield before + after
        return
    cells += [""] * (len(columns) - len(cells))
    commas = separator != "," and any(re.fullmatch(r"-?[\d.]+,\d+", cell) for cells, _ in rows for cell in cells)
    for decimal, dates in product(",." if commas else ".,", _DATE_SPELLINGS):
        line = io.StringIO()
        new = {columns.index(f): _cell(value, decimal, dates) for f, value in edit.values.items() if f in columns}
        csv.writer(line, delimiter=separator, lineterminator=newline).writerow(new.get(*at) for at in enumerate(cells))
        yield before + line.getvalue() + after


def _cell(value: object, decimal: str, dates: str) -> str:
    match value:
        case None:
            return ""
        case bool() | int() | float():
            return key_text(value).replace(".", decimal)
        case str() if re.fullmatch(r"\d{4}-(0\d|1[0-2])-[0-3]\d", value):
            try:
                return date.fromisoformat(value).strftime(dates)
            except ValueError:
                raise InputError(f"{value} is not a day of the calendar.") from None
        case str() if not re.match(r"[=@]|[+-][^\d\s]", value):
            return value
    raise InputError(f"a spreadsheet would not keep {value!r} as it is in a cell. Keep these records as JSON Lines.")
