"""From what the user named to records: files, folders, globs and frames."""

import glob
import gzip
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import polars as pl

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.sheets import MAX_MB
from runthrough.traces.columns import ColumnNames
from runthrough.traces.json_files import Records, is_json_file, json_records
from runthrough.traces.tables import is_table, table_records

Sources = str | Path | pl.DataFrame | Sequence[str | Path | pl.DataFrame]

HEAD = 2**20


@dataclass(frozen=True)
class File:
    """`named` is false for a file that was only found in a folder, which may hold other things too."""

    path: Path
    label: str
    named: bool


def find_sources(sources: Sources, root: Path) -> list[File | pl.DataFrame]:
    """Each file once, in the order given. A relative path is looked for here, then in the project."""
    found: dict[object, File | pl.DataFrame] = {}
    for source in [sources] if isinstance(sources, str | Path | pl.DataFrame) else sources:
        if isinstance(source, pl.DataFrame):
            found[id(source)] = source
        else:
            for file in _files(Path(os.path.expanduser(source)), root):  # noqa: PTH111 (it raises on Excel's ~$ files)
                found.setdefault(file.path.resolve(), file)
    if not found:
        raise InputError("there is nothing to import. Name a file, a folder or a pattern such as exports/*.jsonl.")
    return list(found.values())


def _files(name: Path, root: Path) -> Iterator[File]:
    for base in (Path(), root):
        matches = [str(name)] if (base / name).exists() else glob.glob(str(name), root_dir=base, recursive=True)  # noqa: PTH207
        if matches:
            break
    else:
        beside = [str(name.parent / file.name) for file in (root / name).parent.glob("*.*")]
        raise InputError(f'no file "{name}".{did_you_mean(name, beside)}')
    for match in map(Path, sorted(matches)):
        if not (base / match).is_dir():
            yield File(base / match, _label(match), named=True)
            continue
        inside = (path.relative_to(base / match) for path in sorted((base / match).rglob("*")) if path.is_file())
        visible = [path for path in inside if not any(part.startswith(".") for part in path.parts)]
        yield from (File(base / match / path, _label(match / path), named=False) for path in visible)


def _label(path: Path) -> str:
    """Text that can be stored, whatever bytes the name is made of."""
    return os.fsencode(path.as_posix()).decode(errors="replace")


def file_records(file: File, columns: ColumnNames, scratch: Path, advance: Callable[[int], object]) -> Records:
    """The file's records, whatever its name ends in. `advance` is told how many more bytes have been read."""
    try:
        with ExitStack() as stack:
            raw = stack.enter_context(file.path.open("rb", buffering=HEAD))
            stream: IO[bytes] = raw
            zipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            if zipped:
                stream = cast("IO[bytes]", stack.enter_context(gzip.open(raw)))
            head = stream.read(HEAD)
            stream.seek(0)
            if not is_table(head) and is_json_file(head):
                records = json_records(stream, head, file.label)
            else:
                path = file.path if stream is raw else _unzipped(stream, scratch / file.path.stem, file.label)
                records = table_records(path, head, file.label, columns)
            done = 0
            for count, record in enumerate(records, 1):
                yield record
                if not count % 256:
                    advance(raw.tell() - done)
                    done = raw.tell()
            advance(file.path.stat().st_size - done)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file.label}: cannot read the file: {getattr(error, 'strerror', None) or error}.") from None


def _unzipped(stream: IO[bytes], path: Path, label: str) -> Path:
    with path.open("wb") as copy:
        while chunk := stream.read(2**20):
            if copy.tell() >= MAX_MB * 2**20:
                raise InputError(f"{label}: unpacked, the file is over the limit of {MAX_MB} MB. Split it.")
            copy.write(chunk)
    return path
