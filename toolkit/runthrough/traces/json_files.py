"""The records of a JSON or JSON lines file, one at a time."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from runthrough.errors import InputError
from runthrough.traces.json_values import LENIENT, loads, mended
from runthrough.traces.trace import Origin, Unreadable

MAX_RECORD_MB = 256

MAX_RECORD = MAX_RECORD_MB * 2**20
_CHUNK = 2**22
_OBJECT_LINE = re.compile(rb'(.*\n){1,5}?\{ ?"\w')
_BETWEEN = re.compile(r"[\s,]*")

Records = Iterator[tuple[Origin, Any]]


def is_json_file(head: bytes) -> bool:
    """Whether a file that starts so is JSON. JSON lines may have lost the start of their first line."""
    text = head.removeprefix(codecs.BOM_UTF8).lstrip()
    return not text or re.match(rb'\{|\[\s*[\[{"\]]', text) is not None or _OBJECT_LINE.match(text) is not None


def json_records(stream: IO[bytes], head: bytes, label: str) -> Records:
    """Each line's value, or each item of a top-level list. A line that does not parse gives an `Unreadable`."""
    if head.startswith(codecs.BOM_UTF8):
        head = head[len(stream.read(len(codecs.BOM_UTF8))) :]
    return line_records(stream, label) if has_lines(head) else _Document(stream, label).records()


def has_lines(head: bytes) -> bool:
    lines = [line.rstrip() for line in head.lstrip().split(b"\n", 20)[:20] if line.strip()]
    if not lines:
        return True
    if lines[0].startswith(b"["):
        return len(lines) > 1 and lines[0].endswith(b"]") and lines[1].startswith(b"[")
    whole = (line.startswith(b"{") and line.endswith(b"}") for line in lines)
    return len(lines) == 1 or (lines[0] != b"{" and any(whole))


def line_records(stream: IO[bytes], label: str, first: int = 1) -> Records:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_RECORD), b""), first):
        if len(line) == MAX_RECORD:
            raise _too_long(label, number)
        if line.isspace():
            continue
        try:
            value = loads(line)
        except ValueError as error:
            value = _not_json(error)
        yield Origin(label, number), value


def _not_json(error: ValueError) -> Unreadable:
    if isinstance(error, UnicodeDecodeError):
        return Unreadable("it is not UTF-8 text")
    if isinstance(error, json.JSONDecodeError):
        return Unreadable(f"it is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})")
    return Unreadable(f"it is not valid JSON ({error})")


def _too_long(label: str, line: int) -> InputError:
    return InputError(f"{label}:{line}: one record is over the limit of {MAX_RECORD_MB} MB. Save it as JSON lines.")


class _Document:
    """Values that span lines. Only the one being read is in memory."""

    def __init__(self, stream: IO[bytes], label: str) -> None:
        self.stream, self.label = io.TextIOWrapper(stream, encoding="utf-8"), label
        self.text, self.position, self.line = "", 0, 1

    def records(self) -> Records:
        item = None
        while character := self._next_character():
            if character == ("[" if item is None else "]"):
                item = 0 if item is None else None
                self.position += 1
                continue
            item = None if item is None else item + 1
            yield Origin(self.label, self.line, item), self._value()
        if item is not None:
            raise InputError(f"{self.label}:{self.line}: the file ends inside its list. Export it again.")

    def _next_character(self) -> str:
        while True:
            between = _BETWEEN.match(self.text, self.position)
            self._move(between.end() if between else self.position)
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = LENIENT.raw_decode(self.text, self.position)
            except RecursionError:
                raise InputError(f"{self.label}:{self.line}: the JSON is nested too deeply.") from None
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.position, error.pos)
                cut_by_chunk = error.msg.startswith("Unterminated") or len(self.text) - error.pos < 16
                if not cut_by_chunk or not self._read_more():
                    raise InputError(f"{self.label}:{line}: {_not_json(error)}. Mend it or export it again.") from None
            else:
                value = mended(value, self.text[self.position : end])
                self._move(end)
                return value

    def _move(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def _read_more(self) -> bool:
        kept = self.text[self.position :]
        if len(kept) >= MAX_RECORD:
            raise _too_long(self.label, self.line)
        try:
            more = self.stream.read(max(_CHUNK, len(kept)))
        except UnicodeDecodeError:
            raise InputError(f"{self.label}: the file is not UTF-8 text. Save it as UTF-8.") from None
        self.text, self.position = kept + more, 0
        return bool(more)
