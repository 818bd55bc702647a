"""A table's columns, from which its polars, pandera and SQL forms all follow."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import polars as pl
lazy import pandera.polars as pa

from runthrough.store.checksums import write_parquet

FORMAT_VERSION = 1

Type = Literal["text", "json", "int", "float", "bool", "time"]
_DTYPES: dict[Type, pl.DataType] = {
    "text": pl.String(),
    "json": pl.String(),
    "int": pl.Int64(),
    "float": pl.Float64(),
    "bool": pl.Boolean(),
    "time": pl.Datetime("us", "UTC"),
}


@dataclass(frozen=True)
class Column:
    type: Type
    about: str
    nullable: bool = True
    values: tuple[str, ...] = ()

    def admits(self, series: pl.Series) -> bool:
        return (self.nullable or not series.has_nulls()) and (not self.values or series.is_in(self.values).all())


def required(type: Type, about: str, *values: str) -> Column:
    return Column(type, about, nullable=False, values=values)


def optional(type: Type, about: str, *values: str) -> Column:
    return Column(type, about, values=values)


class Table:
    """One stored table. `row` says what a row is."""

    def __init__(self, name: str, row: str, /, **columns: Column) -> None:
        self.name, self.row, self.columns = name, row, columns
        self.dtypes = pl.Schema({name: _DTYPES[column.type] for name, column in columns.items()})

    @cached_property
    def schema(self) -> pa.DataFrameSchema:
        columns = {
            name: pa.Column(
                self.dtypes[name],
                checks=[pa.Check.isin(column.values)] if column.values else [],
                nullable=column.nullable,
                description=column.about,
            )
            for name, column in self.columns.items()
        }
        return pa.DataFrameSchema(columns, name=self.name, strict=True)

    def frame(self, rows: Iterable[Mapping[str, Any]] = ()) -> pl.DataFrame:
        """Rows as a frame of this table. Columns that a row lacks are null."""
        return pl.DataFrame(list(rows), schema=self.dtypes)

    def scan(self, files: list[Path]) -> pl.LazyFrame:
        """These files' rows, in order, not yet read. One read of many files costs less than a read of each."""
        if not files:
            return self.frame().lazy()
        return pl.scan_parquet(files, glob=False, schema=self.dtypes, missing_columns="insert", extra_columns="ignore")

    def write(self, frame: pl.DataFrame, file: Path) -> None:
        """Validate and write. Optional columns that the frame lacks are null."""
        lacking = [pl.lit(None).alias(name) for name in self.columns if name not in frame.columns]
        whole = frame.with_columns(lacking).cast(self.dtypes)
        admitted = all(column.admits(whole[name]) for name, column in self.columns.items())
        if not admitted or whole.width > len(self.columns):
            self.schema.validate(whole)  # pandera says what is wrong, but takes longer to load than most writes
        about = {"format": FORMAT_VERSION, "table": self.name, "bytes": whole.estimated_size()}
        if self.name == "conversations" and whole.height:
            about["ids"] = json.dumps([whole["conversation_id"].min(), whole["conversation_id"].max()])
        metadata = {f"runthrough.{key}": str(value) for key, value in about.items()}
        write_parquet(whole.select(*self.columns), file, metadata)
