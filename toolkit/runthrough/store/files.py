"""One stored Parquet file. If it is missing, damaged or of a later format, it is refused by name."""

import json
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from runthrough.errors import InputError
from runthrough.store.checksums import is_intact
from runthrough.store.table import FORMAT_VERSION


class Footer(NamedTuple):
    """`columns` is a text that only files with the same columns share. `ids` are its first and last conversation's."""

    columns: str
    bytes: int
    ids: list[str] | None


def footer(file: Path) -> Footer:
    """What the file says of itself, once it has been checked."""
    return _checked(file, *identity(file))


def check_readable(file: Path) -> Path:
    footer(file)
    return file


def have_same_columns(files: list[Path]) -> bool:
    return len({footer(file).columns for file in files}) == 1


def identity(path: Path) -> tuple[int, int, int]:
    """Changes whenever the file or folder does."""
    try:
        status = path.stat()
    except FileNotFoundError:
        raise InputError(f"{path} is missing. Restore it, or remove the run that it belongs to.") from None
    return status.st_size, status.st_mtime_ns, status.st_ino


def read_file(file: Path, columns: tuple[str, ...]) -> pl.DataFrame:
    try:
        return pl.read_parquet(file, columns=list(columns) or None, glob=False)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise _damaged(file, error) from None


@lru_cache(maxsize=2**16)
def _checked(file: Path, *identity: int) -> Footer:
    try:
        metadata = pl.read_parquet_metadata(file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(file, error) from None
    version = metadata.get("runthrough.format", "")
    if version.isdecimal() and int(version) > FORMAT_VERSION:
        raise InputError(f"{file} has data format {version}, and this runthrough reads {FORMAT_VERSION}. Upgrade it.")
    if not is_intact(file):
        raise _damaged(file, "it does not match its checksum")
    return Footer(
        sys.intern(metadata.get("ARROW:schema") or str(file)),
        int(metadata.get("runthrough.bytes", 0)),
        json.loads(metadata.get("runthrough.ids", "null")),
    )


def _damaged(file: Path, error: object) -> InputError:
    return InputError(f"{file} is damaged ({error}). Restore it, or remove the run that it belongs to.")
