"""Each record of an import, handed to its format's reader, and each conversation on to the run's parts."""

from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from runthrough.errors import InputError
from runthrough.progress import progress_bar
from runthrough.spec.config import Config
from runthrough.traces.columns import ColumnNames
from runthrough.traces.events import EventBuilder
from runthrough.traces.formats import Format
from runthrough.traces.imported import MAX_LISTED, LeftOut
from runthrough.traces.joining import Waiting
from runthrough.traces.json_files import Records
from runthrough.traces.json_values import Json
from runthrough.traces.messages import MessageReader
from runthrough.traces.parts import PartWriter
from runthrough.traces.recognising import Recogniser
from runthrough.traces.rows import join_lists, join_rows
from runthrough.traces.sources import File, file_records
from runthrough.traces.spans.session import join_spans
from runthrough.traces.tables import frame_records
from runthrough.traces.times import Clock
from runthrough.traces.trace import Origin, Row, Span, Trace, Unreadable

# A record can hold any value under any key, so a reader that meets the wrong type there raises one of these.
MISSHAPEN = (Unreadable, TypeError, ValueError, KeyError, IndexError, AttributeError, OverflowError, RecursionError)
_TRACE_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz", ".parquet")


Elsewhere = Callable[["Reading", list[File], Callable[[int], object]], None]
"""Has other processes read these files for a `Reading`, and says how many more bytes they have read."""


class _Unrecognised(InputError):
    """A whole file, of which nothing has been imported."""


class Reading:
    """`formats` and `left_out` say what was found, once `read` has returned."""

    def __init__(self, config: Config, parts: PartWriter, scratch: Path) -> None:
        self.settings, self.parts, self.scratch = config.traces, parts, scratch
        self.messages = MessageReader(Clock(config), dict(self.settings.roles))
        self.columns = ColumnNames(self.settings)
        self.recogniser = Recogniser(self.messages, self.columns)
        self.builder = EventBuilder(self.settings)
        self.waiting = Waiting(scratch)
        self.formats: set[str] = set()
        self.left_out: list[LeftOut] = []
        self.left_out_count = 0

    def read(self, sources: list[File | pl.DataFrame], elsewhere: Elsewhere | None = None) -> None:
        files = [source for source in sources if isinstance(source, File)]
        size = sum(file.path.stat().st_size for file in files)
        with closing(self.waiting), progress_bar("Reading", total=size, unit="B") as bar:
            if elsewhere and len(files) == len(sources):
                elsewhere(self, files, bar.update)
            else:
                self._read_here(sources, bar.update)
            bar.set_description("Joining")
            for session, pieces in self.waiting.groups():
                self._join(session, pieces)
        if not self.parts.count:
            reasons = "".join(f"\n  {entry}" for entry in self.left_out[:10])
            raise InputError(f"no conversation was found, so nothing was imported.{reasons}")
        self.parts.flush()

    def _read_here(self, sources: list[File | pl.DataFrame], advance: Callable[[int], object]) -> None:
        for number, source in enumerate(sources, 1):
            if isinstance(source, File):
                self.read_file(source, advance)
            else:
                label = "frame" if len(sources) == 1 else f"frame {number}"
                self.read_records(frame_records(source, label), label)

    def read_file(self, file: File, advance: Callable[[int], object]) -> None:
        try:
            self.read_records(file_records(file, self.columns, self.scratch, advance), file.label)
        except InputError as error:
            # A folder holds other things too. A damaged export is refused there as anywhere.
            is_other = isinstance(error, _Unrecognised) or file.path.suffix.lower() not in (*_TRACE_SUFFIXES, ".csv")
            if file.named or not is_other:
                raise
            self.leave_out(LeftOut(file.label, None, "it is not a file of traces in a known format"))

    def read_records(self, records: Records, label: str, known: Iterable[Format] = ()) -> None:
        """`known` are formats that earlier records of the same file are in."""
        seen = set(known)
        listed, count = len(self.left_out), self.left_out_count
        stranger: Any = None
        for origin, value in records:
            try:
                if isinstance(value, Unreadable):
                    raise value
                stranger = value
                format = self.recogniser.format_of(value)
                found = [(format, value)] if format else list(self.recogniser.inside(value)) or [(None, value)]
            except MISSHAPEN as error:
                self._unreadable(origin, error)
                continue
            for item, (format, record) in enumerate(found, 1):
                at = origin if len(found) == 1 or origin.item else Origin(origin.file, origin.line, item)
                self._read_record(format, record, at, seen)
        if not seen and (stranger is not None or self.left_out_count > count):
            reason = self.recogniser.refusal(stranger) if stranger is not None else None
            message = f"{label}: {reason}" if reason else f"{self.left_out[-1]}. No line of the file could be read."
            self.left_out[listed:], self.left_out_count = [], count
            raise _Unrecognised(message)
        if not seen:
            self.leave_out(LeftOut(label, None, "it holds no conversation"))

    def _read_record(self, format: Format | None, record: Json, origin: Origin, seen: set[Format]) -> None:
        try:
            if format is None:
                raise Unreadable("it is not a conversation, a message or a span in a known format")
            if format not in seen:
                seen.add(format)
                self.formats.add(self.settings.format or format.name(record))
            for piece in format.read(record):
                if isinstance(piece, Trace) and not (self.settings.group_by and _is_grouped(piece)):
                    self._store(piece, origin)
                elif isinstance(piece, Unreadable):
                    self._unreadable(origin, piece)
                else:
                    self.waiting.add(self._owner(piece, origin), origin, piece)
        except MISSHAPEN as error:
            self._unreadable(origin, error)
        except InputError as error:
            raise InputError(f"{origin.file}: {error}") from None

    def _owner(self, piece: Trace | Row | Span, origin: Origin) -> str:
        if isinstance(piece, Span):
            return piece.trace_id
        # Files may each number their conversations from 1, so only `group_by` joins across them.
        across = self.settings.group_by and piece.external_id is not None
        return repr((piece.external_id, None if across else origin.file))

    def _join(self, session: str | None, pieces: list[tuple[Origin, Any]]) -> None:
        origin, sample = pieces[0]
        try:
            if isinstance(sample, Span):
                self._store(join_spans(pieces, session, self.messages), origin)
            else:
                parts = [piece for _, piece in pieces]
                self._store(join_rows(parts) if isinstance(sample, Row) else join_lists(parts), origin)
        except MISSHAPEN as error:
            self._unreadable(origin, error)

    def _store(self, trace: Trace, origin: Origin) -> None:
        events = self.builder.build(trace)
        if all(event.kind in ("system", "note") for event in events):
            raise Unreadable("it holds no message of the caller or the agent, and no tool call")
        self.parts.add(trace, events, origin)

    def _unreadable(self, origin: Origin, error: Exception) -> None:
        reason = str(error) if isinstance(error, Unreadable) else f"a value does not fit the format ({error})"
        self.leave_out(LeftOut(origin.file, origin.line, f"item {origin.item}: {reason}" if origin.item else reason))

    def leave_out(self, entry: LeftOut) -> None:
        self.left_out_count += 1
        if len(self.left_out) < MAX_LISTED:
            self.left_out.append(entry)


def _is_grouped(trace: Trace) -> bool:
    return trace.external_id is not None and trace.id_names == "conversation"
