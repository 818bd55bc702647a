"""YAML as plain values that remember their lines.

Values are built from the parser's events, so that `no` and `007` stay text, dates stay as they were typed,
and size and nesting are limited before they cost anything.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from yaml import CBaseLoader, MarkedYAMLError, YAMLError, events, parse

from runthrough.errors import InputError
from runthrough.spec.files import read_text

MAX_MB = 50
MAX_DEPTH = 64
MAX_VALUES = 1_000_000

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"-?((0|[1-9][0-9]*)?\.[0-9]+)([eE][-+]?[0-9]{1,2})?")

Steps = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """Somewhere in a YAML file, to point a message at."""

    file: str
    lines: dict[Steps, int] = field(default_factory=dict, repr=False, compare=False)
    steps: Steps = ()

    def at(self, *steps: str | int) -> Place:
        return Place(self.file, self.lines, self.steps + steps)

    @property
    def line(self) -> int:
        """The line of this value, or of the nearest one around it that is written down."""
        around = (self.steps[:length] for length in range(len(self.steps), -1, -1))
        return next((self.lines[steps] for steps in around if steps in self.lines), 1)

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def read_yaml(path: Path, *, label: str) -> tuple[Any, Place]:
    """The file's one document (None if it is empty), and the place of its top."""
    return parse_yaml(read_text(path, label=label, max_mb=MAX_MB), label=label)


def parse_yaml(text: str, *, label: str) -> tuple[Any, Place]:
    try:
        builder = _Builder(label, parse(text, Loader=CBaseLoader))
        return builder.document(), Place(label, builder.lines)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        fix = "Indent with spaces, and put quotes around text that holds a colon or starts with a bracket."
        if "\u00a0" in "".join(text.split("\n")[max(line - 2, 0) : line]):
            fix = "This line or the one above has a no-break space, as pasted text does. Type a plain one."
        raise InputError(f"{label}:{line}: this is not valid YAML: {error.problem}{begun}. {fix}") from None
    except YAMLError as error:
        raise InputError(f"{label}: this is not valid YAML: {' '.join(str(error).split())}") from None


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    depth: int


class _Builder:
    def __init__(self, label: str, stream: Iterator[Any]) -> None:
        self.label = label
        self.stream = stream
        self.lines: dict[Steps, int] = {}
        self.anchors: dict[str, _Anchored] = {}
        self.values = self.characters = self.deepest = 0

    def document(self) -> Any:
        found = None
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                value = self.value(next(self.stream), ())
                if found is not None and value is not None:
                    raise self.error(event, 'a second document starts here. Remove the "---".')
                found = found if value is None else value
        return found

    def value(self, event: Any, steps: Steps) -> Any:
        self.lines.setdefault(steps, _line(event))
        if isinstance(event, events.AliasEvent):
            return self.alias(event, len(steps))
        values, characters, deepest = self.values, self.characters, self.deepest
        self.deepest = 0
        self.count(event, 1, len(getattr(event, "value", "")), len(steps))
        if isinstance(event, events.ScalarEvent):
            value = event.value if event.style or event.tag else _scalar(event.value)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self.value(item, (*steps, index)) for index, item in enumerate(self.members())]
        else:
            value = self.mapping(steps)
        if event.anchor:
            size = self.values - values, self.characters - characters, self.deepest - len(steps)
            self.anchors[event.anchor] = _Anchored(value, *size)
        self.deepest = max(self.deepest, deepest)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if not (anchored := self.anchors.get(event.anchor)):
            raise self.error(event, f'no anchor "&{event.anchor}" comes before this. Quote text that starts with *.')
        self.count(event, anchored.values, anchored.characters, depth + anchored.depth)
        return anchored.value

    def count(self, event: Any, values: int, characters: int, depth: int) -> None:
        """Hold the file to its limits as it would be with every alias written out."""
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self.error(event, f"values are nested more than {MAX_DEPTH} deep.")
        if self.values > MAX_VALUES:
            raise self.error(event, f"the file, with its aliases, holds more than {MAX_VALUES:,} values. Split it.")
        if self.characters > MAX_MB * 2**20:
            raise self.error(event, f"with its aliases the file is over the limit of {MAX_MB} MB.")

    def mapping(self, steps: Steps) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key in self.members():
            if not isinstance(key, events.ScalarEvent):
                raise self.error(key, "a key must be a plain name. Put quotes around text that starts with a brace.")
            name, here = key.value, (*steps, key.value)
            if name in own:
                raise self.error(key, f'the key "{name}" is repeated from line {self.lines[here]}. Keep one.')
            self.lines[here] = _line(key)
            self.characters += len(name)
            value = self.value(next(self.stream), here)
            if name != "<<":
                own[name] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise self.error(key, '"<<" merges keys and values, and this is something else.')
                merged = other | merged
        return merged | own

    def members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def error(self, event: Any, message: str) -> InputError:
        return InputError(f"{self.label}:{_line(event)}: {message}")


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
