"""The fields of imported conversations' metadata, to filter by."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import Any

import polars as pl

from runthrough.analyze.failures.conversations import ID
from runthrough.errors import InputError, did_you_mean
from runthrough.store.folders import RunFolder, Store, scan
from runthrough.store.run_tables import CONVERSATIONS
from runthrough.store.views import query
lazy from runthrough.traces.privacy import Masker

_SAMPLE, _MOST_CHOICES, _MOST_DOTS = 2_000, 30, 8
_VALUES = "select conversation_id, list_any_value(json_extract_string(metadata, $pointers)) as value from conversations"


class Metadata:
    """A field is named by its dotted path. Each is read once, since that takes parsing all of the metadata."""

    def __init__(self, store: Store, runs: Sequence[RunFolder]) -> None:
        self.store, self.runs = store, runs
        self._values: dict[str, pl.DataFrame] = {}

    def having(self, path: str, value: object) -> pl.Series:
        """The ids of the conversations with that value. A field that none has is refused, as likely a misspelling."""
        if path not in self._values:
            found = query(self.store, _VALUES, {"pointers": _pointers(path)}, runs=self.runs).drop_nulls()
            if found.is_empty() and self.runs:
                raise InputError(f'no conversation has the metadata "{path}".{did_you_mean(path, self._sampled)}')
            self._values[path] = found
        return self._values[path].filter(value=_text(value))[ID]

    def choices(self, masker: Masker) -> dict[str, list[str]]:
        """The fields that take a few values, as in a sample, each with those values. Personal ones are left out."""

        @cache
        def once_masked(metadata: str) -> set[tuple[str, str]]:
            return set(_leaves(json.loads(masker.fresh().json(metadata)), "", 0))

        return {
            path: sorted(found)
            for path, found in sorted(self._sampled.items())
            if 1 < len(found) <= _MOST_CHOICES
            and all((path, value) in once_masked(metadata) for value, metadata in found.items())
        }

    @cached_property
    def _sampled(self) -> dict[str, dict[str, str]]:
        """Each field's values, each with the first metadata that holds it."""
        values: dict[str, dict[str, str]] = defaultdict(dict)
        for text in scan(self.runs, CONVERSATIONS).select("metadata").head(_SAMPLE).collect()["metadata"]:
            for path, value in _leaves(json.loads(text), "", 0):
                values[path].setdefault(value, text)
        return values


def _pointers(path: str) -> list[str]:
    """Each JSON pointer that the path may stand for: a key can hold dots itself, as span attributes do."""
    first, *rest = path.replace("~", "~0").replace("/", "~1").split(".", _MOST_DOTS)
    return [
        "".join(("/", first, *map(str.__add__, marks, rest, strict=True))) for marks in product("/.", repeat=len(rest))
    ]


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < 3:
        for key, each in value.items():
            yield from _leaves(each, f"{path}.{key}", depth + 1)
    elif isinstance(value, str | int | float) and len(text := _text(value)) < 60:
        yield path[1:], text


def _text(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)
