"""An import's files cut into shares, which other processes read and this one then takes in, in order."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from runthrough.spec.config import Config
from runthrough.store.folders import RunFolder
from runthrough.traces.imported import LeftOut
from runthrough.traces.json_files import MAX_RECORD, has_lines, line_records
from runthrough.traces.json_values import loads
from runthrough.traces.parts import PartWriter
from runthrough.traces.reading import MISSHAPEN, Reading
from runthrough.traces.sources import HEAD, File

SHARE_BYTES = 32 * 2**20


class Stretch(NamedTuple):
    """Whole lines of a JSON lines file. `format` is the position of its first record's among the formats."""

    file: File
    start: int
    size: int
    line: int
    format: int


class Share(NamedTuple):
    """`prefix` starts the ids of its conversations. What is read goes into a new folder under `scratch`."""

    pieces: list[File | Stretch]
    size: int
    run_id: str
    prefix: str
    scratch: Path


class ShareRead(NamedTuple):
    folder: Path
    size: int
    conversations: int
    formats: set[str]
    left_out: list[LeftOut]
    left_out_count: int


Readers = Callable[[Iterable[Share]], Iterable[ShareRead]]


def read_in_shares(readers: Readers, reading: Reading, files: list[File], advance: Callable[[int], object]) -> None:
    """Leave `reading` as if it had read the files itself."""
    parts = reading.parts
    shares = (
        Share(pieces, size, parts.run_id, f"{parts.prefix}-{number:05}", reading.scratch)
        for number, (pieces, size) in enumerate(_gathered(reading, files))
    )
    for read in readers(shares):
        for part in RunFolder(read.folder).parts():
            with parts.run.new_part() as own:
                for file in part.path.iterdir():
                    file.rename(own.path / file.name)
        parts.count += read.conversations
        reading.waiting.take_in(read.folder)
        reading.formats |= read.formats
        for entry in read.left_out:
            reading.leave_out(entry)
        reading.left_out_count += read.left_out_count - len(read.left_out)
        advance(read.size)
    parts.prefix += "-joined"  # ids keep the order of reading, which decides between equal copies


def read_share(config: Config, share: Share) -> ShareRead:
    """Each attempt has a folder of its own, so one that died halfway adds nothing."""
    folder = Path(mkdtemp(dir=share.scratch))
    reading = Reading(config, PartWriter(RunFolder(folder), share.run_id), folder)
    reading.parts.prefix = share.prefix
    with closing(reading.waiting):
        for piece in share.pieces:
            if isinstance(piece, File):
                reading.read_file(piece, lambda _: None)
            else:
                _read_stretch(reading, piece)
        reading.waiting.db.commit()
    reading.parts.flush()
    return ShareRead(folder, share.size, reading.parts.count, reading.formats, reading.left_out, reading.left_out_count)


def _read_stretch(reading: Reading, stretch: Stretch) -> None:
    with stretch.file.path.open("rb") as stream:
        stream.seek(stretch.start)
        lines = io.BytesIO(stream.read(stretch.size))
    known = [reading.recogniser.formats[stretch.format]] if stretch.line > 1 else []
    reading.read_records(line_records(lines, stretch.file.label, stretch.line), stretch.file.label, known)


def _gathered(reading: Reading, files: list[File]) -> Iterator[tuple[list[File | Stretch], int]]:
    pieces: list[File | Stretch] = []
    size = 0
    for piece in (piece for file in files for piece in _cut(reading, file)):
        pieces.append(piece)
        size += piece.path.stat().st_size if isinstance(piece, File) else piece.size
        if size >= SHARE_BYTES:
            yield pieces, size
            pieces, size = [], 0
    if pieces:
        yield pieces, size


def _cut(reading: Reading, file: File) -> Iterator[File | Stretch]:
    """A large file of JSON lines whose first line is a record, in stretches. Any other file whole."""
    file = File(file.path.absolute(), file.label, file.named)  # a worker has another current folder
    is_traces = file.named or file.path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    if not is_traces or file.path.stat().st_size <= SHARE_BYTES or (format := _first_format(reading, file)) is None:
        yield file
        return
    with file.path.open("rb") as stream:
        start, line = len(codecs.BOM_UTF8) * (stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8), 1
        stream.seek(start)
        while lines := stream.read(SHARE_BYTES) + stream.readline(MAX_RECORD):
            yield Stretch(file, start, len(lines), line, format)
            start, line = start + len(lines), line + lines.count(b"\n")


def _first_format(reading: Reading, file: File) -> int | None:
    with suppress(OSError, *MISSHAPEN), file.path.open("rb") as stream:
        head = stream.read(HEAD).removeprefix(codecs.BOM_UTF8)
        if has_lines(head) and (format := reading.recogniser.format_of(loads(head.partition(b"\n")[0]))):
            return reading.recogniser.formats.index(format)
    return None
