"""Frames and text for a terminal, a pipe or a spreadsheet. Users' text stays text in each."""

import json
import math
import re
import sys
from decimal import Decimal
from typing import Any, Literal

import polars as pl
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from runthrough.progress import printable

Format = Literal["table", "json", "csv"]
MAX_ROWS_SHOWN = 1000
_FORMULA = r"^([=+\-@\t\r])"  # a spreadsheet would run a cell that starts so


def say(text: str = "") -> None:
    print(printable(text))


def print_frame(frame: pl.DataFrame, format: Format = "table") -> None:
    if format == "json":
        print(json.dumps(_json_value(frame.to_dicts())))
    elif format == "csv":
        cells = _flat(frame).with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
        sys.stdout.write(cells.rename(lambda name: re.sub(_FORMULA, r"'\1", name)).write_csv())
    elif frame.width:
        _print_table(frame)


def _print_table(frame: pl.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(Text(printable(name)), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in _flat(frame.head(MAX_ROWS_SHOWN)).iter_rows():
        table.add_row(*(Text(printable("" if cell is None else str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 400)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if frame.height > MAX_ROWS_SHOWN:
        print(f"{MAX_ROWS_SHOWN:,} of {frame.height:,} rows. --format csv or --format json gives them all.")


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    nested = (name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary)
    as_text = {
        name: [
            None if cell is None else json.dumps(_json_value(cell), ensure_ascii=False)
            for cell in frame[name].to_list()
        ]
        for name in nested
    }
    return frame.with_columns(pl.Series(name, cells, pl.String) for name, cells in as_text.items())


def _json_value(value: Any) -> Any:
    match value:
        case dict():
            return {name: _json_value(member) for name, member in value.items()}
        case list():
            return [_json_value(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case None | str() | int():
            return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
